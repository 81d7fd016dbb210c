# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.ignored_dropped_write import IgnoresDroppedWrites


def test_conservation_under_dead_leg() -> None:
    """The store said that the write at ignored_dropped_write.py:9 did nothing, and
    client 1 did not read its answer.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01", fault="dropped-write")]],
    )
    reproduce(IgnoresDroppedWrites, scenario, "LEDGER-CONSERVATION")


# @generated-end
