# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.tasks.queued_writer import AnswersTheCancelled


def test_progress_under_retry_on_failure() -> None:
    """Task 1 died of InvalidStateError at queued_writer.py:32, and nobody does its
    work.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01", fault="cancel")]],
    )
    reproduce(AnswersTheCancelled, scenario, "OUTCOME-PROGRESS")


# @generated-end
