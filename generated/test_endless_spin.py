# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer, turn
from recon_props.zoo.threads.endless_spin import RetriesStaleSnapshot


def test_progress_under_concurrent_debits() -> None:
    """Client 1 goes round the loop at endless_spin.py:13 for ever."""
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[
            [transfer("alice", "bob", "0.01")],
            [transfer("alice", "bob", "0.01")],
        ],
        schedule=[
            turn(1, steps=1),  # paused after endless_spin.py:12
            turn(2),
        ],
    )
    reproduce(RetriesStaleSnapshot, scenario, "OUTCOME-PROGRESS")


# @generated-end
