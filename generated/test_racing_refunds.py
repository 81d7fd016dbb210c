# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, reverse, transfer, turn
from recon_props.zoo.threads.racing_refunds import AsksBeforeLocking


def test_exactly_once_under_partial_reversal() -> None:
    """Client 1 read self.refunded at racing_refunds.py:20; client 2 wrote it at :15
    before client 1 acted on it at :23.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.01"},
        before=[transfer("alice", "bob", "0.01", key="sale")],
        clients=[
            [reverse("sale")],
            [reverse("sale")],
        ],
        schedule=[
            turn(1, steps=1),  # paused after racing_refunds.py:20
            turn(2),
            turn(1),
        ],
    )
    reproduce(AsksBeforeLocking, scenario, "OUTCOME-EXACTLY-ONCE")


# @generated-end
