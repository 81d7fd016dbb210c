"""What the sweeps find with no drawn example, and so for every seed."""

from decimal import Decimal

import pytest

from recon_props import InMemoryLedger, LedgerSpec, Rejected
from recon_props.zoo.threads.unbalanced_posting import TrustsTheLegs
from tests.zoo.harness import search, subject_of

OUT_OF_BALANCE = ["LEDGER-CONSERVATION", "LEDGER-DOUBLE-ENTRY", "OUTCOME-EXACTLY-ONCE"]


@pytest.mark.parametrize(("tolerance", "checks"), [("0.01", OUT_OF_BALANCE), ("0", [])])
def test_a_posting_that_is_one_minor_unit_out(tolerance, checks):
    class Tolerant(TrustsTheLegs):
        spec = LedgerSpec()

        def settle(self, seen, transaction):
            if abs(sum(leg.signed for leg in transaction.legs)) > Decimal(tolerance):
                raise Rejected("debits and credits differ")
            return super().settle(seen, transaction)

    failures, _ = search(subject_of(Tolerant), ["DEAD-LEG"])
    assert sorted(failures) == checks


@pytest.mark.parametrize(("forgets", "checks"), [(True, ["OUTCOME-EXACTLY-ONCE"]), (False, [])])
def test_a_duplicate_that_arrives_after_the_reversal(forgets, checks):
    class Reverses(InMemoryLedger):
        def reverse(self, key):
            super().reverse(key)
            if forgets:
                with self._lock:
                    self._journal[f"was {key}"] = self._journal.pop(key)

        entries = lookup = None

    failures, _ = search(subject_of(Reverses), ["PARTIAL-REVERSAL"])
    assert sorted(failures) == checks
