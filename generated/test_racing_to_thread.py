# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.tasks.racing_to_thread import LetsGoWhenCancelled


def test_conservation_under_retry_on_failure() -> None:
    """Client 1 was cancelled at racing_to_thread.py:25, but the thread that it
    awaited went on to write at remote.py:36.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01", fault="cancel")]],
        schedule=[
            turn(1, steps=3),  # paused after racing_to_thread.py:25
            turn("thread 1", steps=8),  # paused after remote.py:36
            turn(1),
            turn("thread 1"),
        ],
    )
    reproduce(LetsGoWhenCancelled, scenario, "LEDGER-CONSERVATION")


# @generated-end
