# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, reverse, transfer
from recon_props.zoo.threads.repeated_refund import RefundsAgain


def test_exactly_once_under_partial_reversal() -> None:
    """The same request got a new key at repeated_refund.py:13, so it was posted
    again at books.py:31.
    """
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        clients=[
            [
                transfer("alice", "bob", "0.01", key="sale"),
                reverse("sale"),
                reverse("sale"),
            ]
        ],
    )
    reproduce(RefundsAgain, scenario, "OUTCOME-EXACTLY-ONCE")


# @generated-end
