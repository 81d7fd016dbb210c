# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, opened_as, reproduce, transfer
from recon_props.zoo.threads.torn_read import ReadsWithoutLock


def test_conservation_under_concurrent_transfers_ring() -> None:
    """Client 1 had written alice at minor_units.py:56, but not yet bob at :57, when
    a reader looked at torn_read.py:11.
    """
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        accounts={"alice": opened_as(unlimited=True), "bob": opened_as(unlimited=True)},
        clients=[[transfer("alice", "bob", "0.01")]],
    )
    reproduce(ReadsWithoutLock, scenario, "LEDGER-CONSERVATION")


# @generated-end
