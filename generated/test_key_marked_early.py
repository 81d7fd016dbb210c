# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.key_marked_early import MarksKeyFirst


def test_exactly_once_under_retry_on_failure() -> None:
    """The key was recorded at key_marked_early.py:21 before the posting failed at
    rules.py:57, so the retry took it for done at key_marked_early.py:20.
    """
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        clients=[
            [
                transfer("alice", "bob", "0.01", key="payment"),
                transfer("alice", "bob", "0.01", key="payment"),
            ]
        ],
    )
    reproduce(MarksKeyFirst, scenario, "OUTCOME-EXACTLY-ONCE")


# @generated-end
