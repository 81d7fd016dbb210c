# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.retry_posts_twice import NewKeyEachAttempt


def test_exactly_once_under_retry_on_failure() -> None:
    """The same request got a new key at retry_posts_twice.py:12, so it was posted
    again at books.py:31.
    """
    scenario = Scenario(
        baseline={"alice": "0.02", "bob": "0.00"},
        clients=[
            [
                transfer("alice", "bob", "0.01", key="payment"),
                transfer("alice", "bob", "0.01", key="payment"),
            ]
        ],
    )
    reproduce(NewKeyEachAttempt, scenario, "OUTCOME-EXACTLY-ONCE")


# @generated-end
