# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, reverse, transfer
from recon_props.zoo.threads.rounded_shares import RoundsEachShare


def test_double_entry_under_partial_reversal() -> None:
    """Legs are rounded one by one at rounded_shares.py:16 (from :42)."""
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01", key="sale"), reverse("sale")]],
    )
    reproduce(RoundsEachShare, scenario, "LEDGER-DOUBLE-ENTRY")


# @generated-end
