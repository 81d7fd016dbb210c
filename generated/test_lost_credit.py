# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.threads.lost_credit import OverwritesCredits


def test_conservation_under_concurrent_debits() -> None:
    """Client 1 read bob at lost_credit.py:14; client 2 wrote it at books.py:30
    before client 1 acted on it at lost_credit.py:19.
    """
    scenario = Scenario(
        baseline={"alice": "0.02", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [transfer("alice", "bob", "0.01")],
        ],
        schedule=[
            turn(1, steps=5),  # paused after lost_credit.py:14
            turn(2),
            turn(1),
        ],
    )
    reproduce(OverwritesCredits, scenario, "LEDGER-CONSERVATION")


# @generated-end
