# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, reverse, transfer
from recon_props.zoo.threads.mixed_clocks import ReversesByAnotherClock


def test_authoritative_time_under_partial_reversal() -> None:
    """The stamp at mixed_clocks.py:13 comes from the machine's clock."""
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01", key="sale"), reverse("sale")]],
    )
    reproduce(ReversesByAnotherClock, scenario, "LEDGER-AUTHORITATIVE-TIME")


# @generated-end
