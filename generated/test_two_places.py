# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, opened_as, reproduce
from recon_props.zoo.threads.two_places import RoundsToCents


def test_monetary_precision_under_concurrent_debits() -> None:
    """The amount is rounded at two_places.py:11."""
    scenario = Scenario(
        baseline={"alice": "1.501"},
        accounts={"alice": opened_as(currency="KWD")},
        clients=[],
    )
    reproduce(RoundsToCents, scenario, "LEDGER-MONETARY-PRECISION")


# @generated-end
