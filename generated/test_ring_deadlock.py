# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.threads.ring_deadlock import LocksSourceFirst


def test_progress_under_concurrent_transfers_ring() -> None:
    """Client 1 waits at account_locks.py:30 for client 2, which waits at :30 for
    client 1. The order of their locks comes from ring_deadlock.py:9.
    """
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [transfer("bob", "alice", "0.01")],
        ],
        schedule=[
            turn(1, steps=5),  # paused after account_locks.py:30
            turn(2),
            turn(1),
        ],
    )
    reproduce(LocksSourceFirst, scenario, "OUTCOME-PROGRESS")


# @generated-end
