# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.tasks.async_ring import LocksAsGiven


def test_progress_under_concurrent_transfers_ring() -> None:
    """Client 1 waits at async_ring.py:23 for client 2, which waits at :23 for client
    1. The order of their locks comes from :18.
    """
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [transfer("bob", "alice", "0.01")],
        ],
        schedule=[
            turn(1, steps=1),  # paused after remote.py:25
            turn(2),
            turn(1),
        ],
    )
    reproduce(LocksAsGiven, scenario, "OUTCOME-PROGRESS")


# @generated-end
