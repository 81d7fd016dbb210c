# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.leaked_lock import LeaksOnRefusal


def test_progress_under_concurrent_debits() -> None:
    """Client 1 took the lock at leaked_lock.py:20, and left by Rejected at :21
    without releasing it.
    """
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01")]],
    )
    reproduce(LeaksOnRefusal, scenario, "OUTCOME-PROGRESS")


# @generated-end
