# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.threads.write_skew import UnlocksAfterChecking


def test_non_negative_balance_under_concurrent_debits() -> None:
    """Client 1 read alice at journal_only.py:49 (from write_skew.py:11); client 2
    wrote it at journal_only.py:46 before client 1 acted on it at
    write_skew.py:13.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [transfer("alice", "bob", "0.01")],
        ],
        schedule=[
            turn(1, steps=27),  # paused after rules.py:65
            turn(2),
            turn(1),
        ],
    )
    reproduce(UnlocksAfterChecking, scenario, "LEDGER-NON-NEGATIVE-BALANCE")


# @generated-end
