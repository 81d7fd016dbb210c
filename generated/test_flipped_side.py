# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, opened_as, reproduce, transfer
from recon_props.zoo.threads.flipped_side import ExpensesAreCredits


def test_sign_convention_under_concurrent_debits() -> None:
    """An account's side is chosen by its type at flipped_side.py:14."""
    scenario = Scenario(
        baseline={"alice": "0.00", "bob": "0.00"},
        accounts={"alice": opened_as(type="expense")},
        clients=[[transfer("alice", "bob", "0.01")]],
    )
    reproduce(ExpensesAreCredits, scenario, "LEDGER-SIGN-CONVENTION")


# @generated-end
