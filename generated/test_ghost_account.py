# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.ghost_account import CreditsNobody


def test_conservation_under_dead_leg() -> None:
    """Client 1 had written alice at ghost_account.py:12 before it looked, at :13,
    for an account that does not exist.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01", fault="ghost")]],
    )
    reproduce(CreditsNobody, scenario, "LEDGER-CONSERVATION")


# @generated-end
