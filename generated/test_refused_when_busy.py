# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.threads.refused_when_busy import RefusesWhenBusy


def test_progress_under_concurrent_transfers_ring() -> None:
    """The test at refused_when_busy.py:16 turned client 2 away at :17, though it
    could afford the posting.
    """
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.01"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [transfer("bob", "alice", "0.01")],
        ],
        schedule=[
            turn(1, steps=6),  # paused after refused_when_busy.py:16
            turn(2),
            turn(1),
        ],
    )
    reproduce(RefusesWhenBusy, scenario, "OUTCOME-PROGRESS")


# @generated-end
