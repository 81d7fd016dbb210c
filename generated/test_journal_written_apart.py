# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, opened_as, reproduce, transfer
from recon_props.zoo.threads.journal_written_apart import JournalsLater


def test_conservation_under_concurrent_debits() -> None:
    """Client 1 had written self.books.balances at journal_written_apart.py:17, but
    not yet self.books.journal at :20, when it let go of its lock.
    """
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        accounts={"alice": opened_as(unlimited=True), "bob": opened_as(unlimited=True)},
        clients=[[transfer("alice", "bob", "0.01")]],
    )
    reproduce(JournalsLater, scenario, "LEDGER-CONSERVATION")


# @generated-end
