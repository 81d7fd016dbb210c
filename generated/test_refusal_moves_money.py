# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.refusal_moves_money import KeepsPartPayment


def test_exactly_once_under_concurrent_debits() -> None:
    """Client 1 wrote alice at minor_units.py:56, and then refused at
    refusal_moves_money.py:27 without putting it back.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.02")]],
    )
    reproduce(KeepsPartPayment, scenario, "OUTCOME-EXACTLY-ONCE")


# @generated-end
