# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.swallowed_write_error import SwallowsWriteErrors


def test_conservation_under_dead_leg() -> None:
    """Client 1 met a write-error fault at stored.py:67, caught that at
    swallowed_write_error.py:13 and went on from :14.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01", fault="write-error")]],
    )
    reproduce(SwallowsWriteErrors, scenario, "LEDGER-CONSERVATION")


# @generated-end
