# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, opened_as, reproduce, transfer
from recon_props.zoo.threads.undeclared_clock import StampsByProcessClock


def test_authoritative_time_under_concurrent_transfers_ring() -> None:
    """The stamp at undeclared_clock.py:16 comes from the machine's clock."""
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        accounts={"alice": opened_as(unlimited=True), "bob": opened_as(unlimited=True)},
        clients=[[transfer("alice", "bob", "0.01")]],
    )
    reproduce(StampsByProcessClock, scenario, "LEDGER-AUTHORITATIVE-TIME")


# @generated-end
