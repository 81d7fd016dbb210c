# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.unanswered_refusal import DropsRefusals


def test_progress_under_concurrent_debits() -> None:
    """Thread 1 caught an error at unanswered_refusal.py:18 and left at :19, without
    answering its caller.
    """
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01")]],
    )
    reproduce(DropsRefusals, scenario, "OUTCOME-PROGRESS")


# @generated-end
