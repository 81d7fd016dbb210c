# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.float_money import AddsFloats


def test_monetary_precision_under_concurrent_debits() -> None:
    """The amount becomes a float at float_money.py:28."""
    scenario = Scenario(
        baseline={"alice": "0.03", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01")]],
    )
    reproduce(AddsFloats, scenario, "LEDGER-MONETARY-PRECISION")


# @generated-end
