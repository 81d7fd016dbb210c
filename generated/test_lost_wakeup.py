# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.threads.lost_wakeup import WakesNobody


def test_progress_under_concurrent_transfers_ring() -> None:
    """Client 2 waits at lost_wakeup.py:25 for self.busy to change; client 1 changed
    it at :36 and did not wake it.
    """
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [transfer("bob", "alice", "0.01")],
        ],
        schedule=[
            turn(1, steps=5),  # paused after lost_wakeup.py:26
            turn(2),
            turn(1),
        ],
    )
    reproduce(WakesNobody, scenario, "OUTCOME-PROGRESS")


# @generated-end
