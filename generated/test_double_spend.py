# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.threads.double_spend import Wallet


def test_non_negative_balance_under_concurrent_debits() -> None:
    """Client 1 read alice at double_spend.py:35 (from :26); client 2 wrote it at :39
    before client 1 acted on it at :29.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [transfer("alice", "bob", "0.01")],
        ],
        schedule=[
            turn(1, steps=4),  # paused after double_spend.py:35
            turn(2),
            turn(1),
        ],
    )
    reproduce(Wallet, scenario, "LEDGER-NON-NEGATIVE-BALANCE")


# @generated-end
