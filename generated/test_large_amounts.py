# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce
from recon_props.zoo.threads.large_amounts import DividesAsFloat


def test_monetary_precision_under_concurrent_debits() -> None:
    """The amount is divided at large_amounts.py:11, which is not exact."""
    scenario = Scenario(baseline={"alice": "90071992547409.93"}, clients=[])
    reproduce(DividesAsFloat, scenario, "LEDGER-MONETARY-PRECISION")


# @generated-end
