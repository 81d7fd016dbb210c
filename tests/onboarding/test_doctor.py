"""`recon-props doctor` tells a mistake in the adapter from a bug in the ledger."""

from dataclasses import replace
from decimal import Decimal

import pytest

from recon_props import Entry, LedgerSpec, Leg, Transaction
from recon_props.onboarding.doctor import examine
from recon_props.project.settings import load_settings
from recon_props.zoo.catalog import pairs
from recon_props.zoo.styles.books import Books
from recon_props.zoo.styles.journal_only import JournalOnly
from recon_props.zoo.styles.reentrant import Reentrant
from tests.projects import command

ZOO = "recon_props.zoo.threads"


class FlipsRevenue(Reentrant):
    def balance(self, name):
        return super().balance(name) * (-1 if self.books.accounts[name].type == "revenue" else 1)


class GivesCents(Reentrant):
    def balance(self, name):
        return int(super().balance(name) * 100)


class TakesUnitsForCents(Reentrant):
    def post(self, sent):
        legs = [replace(leg, amount=Decimal(int(leg.amount))) for leg in sent.legs]
        super().post(Transaction(sent.key, legs))


class SharesItsBooks(Reentrant):
    shared = Books()

    def __init__(self):
        super().__init__()
        self.books = self.shared


class SwapsSides(Reentrant):
    def entries(self):
        other = {"debit": "credit", "credit": "debit"}
        return [
            Entry(entry.key, [Leg(leg.account, other[leg.side], leg.amount) for leg in entry.legs])
            for entry in super().entries()
        ]


class ListsNothing(Reentrant):
    def entries(self):
        return []


class IgnoresTheFloor(Reentrant):
    def open_account(self, account):
        super().open_account(replace(account, floor=Decimal(0)))


class FindsEverything(Reentrant):
    def lookup(self, key):
        return True


class Overdraws(Reentrant):
    def open_account(self, account):
        super().open_account(replace(account, floor=None))


class OverdrawsAsDeclared(Overdraws):
    spec = LedgerSpec(overdraft=True)


class IgnoresKeys(JournalOnly):
    spec = LedgerSpec()


@pytest.fixture
def remarks(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)  # so that the path is put back afterwards
    (tmp_path / "pyproject.toml").write_text('[tool.recon-props]\ndomain = "financial"')

    def of(ledger):
        name = ledger if isinstance(ledger, str) else f"{ledger.__module__}:{ledger.__name__}"
        return list(examine(load_settings(tmp_path, ledger=name)))

    return of


@pytest.mark.parametrize(
    ("ledger", "about", "words"),
    [
        (FlipsRevenue, "adapter", "sign is flipped for revenue accounts"),
        (GivesCents, "adapter", "100 times too large"),
        (TakesUnitsForCents, "adapter", "the fraction is lost"),
        (SharesItsBooks, "adapter", "keeps state from one schedule to the next"),
        (SwapsSides, "adapter", "debit and credit are swapped"),
        (ListsNothing, "adapter", "disagrees with the balances: it is empty"),
        (IgnoresTheFloor, "adapter", "whose floor is None"),
        (FindsEverything, "adapter", "gave True for a key that was never sent"),
        ("nowhere:Adapter", "adapter", "No module named 'nowhere'"),
        (Overdraws, "spec", "declare overdraft=True"),
        (IgnoresKeys, "spec", "declare idempotent=False"),
        (f"{ZOO}.undeclared_clock:StampsByProcessClock", "spec", "declare time_source='process'"),
        (f"{ZOO}.float_money:AddsFloats", "ledger", "becomes a float at float_money.py"),
        (f"{ZOO}.leaked_lock:LeaksOnRefusal", "ledger", "without releasing it"),
    ],
)
def test_each_mistake_is_told_once_and_laid_at_the_right_door(remarks, ledger, about, words):
    [wrong] = [remark for remark in remarks(ledger) if remark.is_wrong]
    assert wrong.about == about and words in wrong.text


@pytest.mark.parametrize(
    "ledger",
    [OverdrawsAsDeclared, *(pair.twin for kind in ("threads", "tasks") for pair in pairs(kind))],
)
def test_nothing_is_wrong_with_a_correct_ledger(remarks, ledger):
    assert [remark for remark in remarks(ledger) if remark.is_wrong] == []


def test_it_says_what_a_run_will_cover(remarks):
    said = "\n".join(remark.text for remark in remarks("recon_props.zoo.styles.stored:Stored"))
    assert 'LedgerSpec(overdraft=False, idempotent=True, time_source="injected")' in said
    assert "recon_props.zoo.styles.rules" in said and "write-error (3 sites)" in said
    assert "reverse() would add" in said and "lookup() would add" not in said


def test_in_an_empty_folder_it_points_to_init(tmp_path):
    done = command(tmp_path, "doctor")
    assert done.returncode == 1 and "recon-props init" in done.stdout
