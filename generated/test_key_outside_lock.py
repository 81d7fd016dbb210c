# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.threads.key_outside_lock import ChecksKeyBeforeLocking


def test_exactly_once_under_retry_on_failure() -> None:
    """Client 1 read self.done at key_outside_lock.py:11; client 2 wrote it at :15
    before client 1 acted on it.
    """
    scenario = Scenario(
        baseline={"alice": "0.02", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01", key="payment")],
            [transfer("alice", "bob", "0.01", key="payment")],
        ],
        schedule=[
            turn(1, steps=1),  # paused after key_outside_lock.py:11
            turn(2),
            turn(1),
        ],
    )
    reproduce(ChecksKeyBeforeLocking, scenario, "OUTCOME-EXACTLY-ONCE")


# @generated-end
