# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.checked_before_queueing import ChecksInAnotherJob


def test_non_negative_balance_under_concurrent_debits() -> None:
    """Client 2 read alice at rules.py:49 (from checked_before_queueing.py:19);
    client 1 wrote it at books.py:30 before client 2 acted on it at
    checked_before_queueing.py:20.
    """
    scenario = Scenario(
        baseline={"alice": "100.00", "bob": "0.00", "carol": "0.00"},
        clients=[
            [transfer("alice", "bob", "80.00")],
            [transfer("alice", "carol", "80.00")],
        ],
    )
    reproduce(ChecksInAnotherJob, scenario, "LEDGER-NON-NEGATIVE-BALANCE")


# @generated-end
