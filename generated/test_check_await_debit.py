# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.tasks.check_await_debit import AwaitsAfterChecking


def test_non_negative_balance_under_concurrent_debits() -> None:
    """Client 1 read alice at remote.py:31 (from check_await_debit.py:11); client 2
    wrote it at remote.py:36 before client 1 acted on it at
    check_await_debit.py:13.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [transfer("alice", "bob", "0.01")],
        ],
        schedule=[
            turn(1, steps=1),  # paused after remote.py:25
            turn(2),
            turn(1),
        ],
    )
    reproduce(AwaitsAfterChecking, scenario, "LEDGER-NON-NEGATIVE-BALANCE")


# @generated-end
