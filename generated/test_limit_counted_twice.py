# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.threads.limit_counted_twice import CountsLimitTwice


def test_non_negative_balance_under_concurrent_debits() -> None:
    """The test at limit_counted_twice.py:16 let client 1 take alice below its floor
    at minor_units.py:56, with nobody in between.
    """
    scenario = Scenario(
        baseline={"alice": "99.99", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "150.00")]],
    )
    reproduce(CountsLimitTwice, scenario, "LEDGER-NON-NEGATIVE-BALANCE")


# @generated-end
