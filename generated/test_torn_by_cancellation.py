# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.tasks.torn_by_cancellation import CanBeCutInTwo


def test_conservation_under_retry_on_failure() -> None:
    """Client 1 wrote alice at torn_by_cancellation.py:16, was cancelled at :17, and
    neither finished nor undid it.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01", fault="cancel")]],
    )
    reproduce(CanBeCutInTwo, scenario, "LEDGER-CONSERVATION")


# @generated-end
