# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, credit, debit, opened_as, post, reproduce
from recon_props.zoo.threads.unbalanced_posting import TrustsTheLegs


def test_double_entry_under_dead_leg() -> None:
    """Expected: debits = credits in entry tx-1-1. Actual: debits 1, credits 0 USD."""
    scenario = Scenario(
        baseline={"alice": "1", "bob": "0"},
        accounts={"bob": opened_as(currency="JPY")},
        clients=[[post(debit("alice", "1"), credit("bob", "1"))]],
    )
    reproduce(TrustsTheLegs, scenario, "LEDGER-DOUBLE-ENTRY")


# @generated-end
