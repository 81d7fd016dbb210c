# @generated-by vibeflow:reconciliation-simulator
# Regenerate with: python -m tests.zoo.generate
# Do NOT edit the @generated regions by hand
# @generated-start
from recon_props import Scenario, reproduce, reverse, transfer
from recon_props.zoo.threads.reversal_skips_cache import ReversesJournalOnly


def test_conservation_under_partial_reversal() -> None:
    """Client 1 wrote self.journal at books.py:31 (from reversal_skips_cache.py:13),
    but no balance, as other postings do at books.py:30.
    """
    scenario = Scenario(
        baseline={"alice": "0.01", "bob": "0.00"},
        clients=[[transfer("alice", "bob", "0.01", key="sale"), reverse("sale")]],
    )
    reproduce(ReversesJournalOnly, scenario, "LEDGER-CONSERVATION")


# @generated-end
