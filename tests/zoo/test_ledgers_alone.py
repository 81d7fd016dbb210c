"""Each twin keeps correct books under plain calls, and the catalog describes its pairs."""

import inspect
from decimal import Decimal

import pytest

from recon_props import Account, LedgerSpec, Leg, Rejected, Transaction
from recon_props.zoo.catalog import pairs

PAIRS = pairs()
OPTIONAL = ("transfer", "post", "entries", "reverse", "lookup", "close")


def spec_of(ledger):
    return getattr(ledger, "spec", LedgerSpec())


def twins(where=lambda twin: True):
    chosen = [pytest.param(pair.twin, id=pair.name) for pair in PAIRS if where(pair.twin)]
    return pytest.mark.parametrize("ledger", chosen, indirect=True)


def pay(ledger, key, source, destination, amount):
    amount = Decimal(amount)
    if hasattr(ledger, "transfer"):
        ledger.transfer(key, source, destination, amount)
    else:
        legs = [Leg(source, "debit", amount), Leg(destination, "credit", amount)]
        ledger.post(Transaction(key, legs))


def balances(ledger):
    return [ledger.balance(name) for name in ("funder", "alice", "bob")]


@pytest.fixture
def ledger(request):
    """A twin in which alice has been funded with 100, and has paid bob 80."""
    ledger = request.param()
    spec = spec_of(ledger)
    currency = next(iter(spec.currencies))
    floor = None if spec.overdraft else Decimal(0)
    ledger.open_account(Account("funder", currency=currency, floor=None))
    ledger.open_account(Account("alice", currency=currency, floor=floor))
    ledger.open_account(Account("bob", currency=currency, floor=floor))
    pay(ledger, "fund", "funder", "alice", "100.00")
    pay(ledger, "pay", "alice", "bob", "80.00")
    yield ledger
    if hasattr(ledger, "close"):
        ledger.close()


@twins()
def test_transfers_move_exact_amounts(ledger):
    huge = Decimal(2**53 + 1) / 100
    pay(ledger, "dime", "alice", "bob", "0.10")
    pay(ledger, "two-dimes", "alice", "bob", "0.20")
    pay(ledger, "huge", "funder", "alice", huge)
    assert balances(ledger) == [-100 - huge, Decimal("19.70") + huge, Decimal("80.30")]


@twins(lambda twin: not spec_of(twin).overdraft)
def test_an_overdraft_is_refused_and_the_whole_balance_can_still_be_spent(ledger):
    with pytest.raises(Rejected):
        pay(ledger, "too-much", "alice", "bob", "20.01")
    assert balances(ledger) == [-100, 20, 80]
    pay(ledger, "the-rest", "alice", "bob", "20.00")
    assert balances(ledger) == [-100, 0, 100]


@twins()
def test_a_payment_to_a_ghost_is_refused(ledger):
    with pytest.raises(Rejected):
        pay(ledger, "ghost", "alice", "nobody", "1.00")
    assert balances(ledger) == [-100, 20, 80]


@twins(lambda twin: spec_of(twin).idempotent)
def test_a_retry_pays_once(ledger):
    pay(ledger, "fund", "funder", "alice", "100.00")
    pay(ledger, "pay", "alice", "bob", "80.00")
    assert balances(ledger) == [-100, 20, 80]


@twins(lambda twin: hasattr(twin, "post"))
def test_an_unbalanced_posting_is_refused(ledger):
    legs = [Leg("alice", "debit", Decimal(2)), Leg("bob", "credit", Decimal(1))]
    with pytest.raises(Rejected):
        ledger.post(Transaction("short", legs))
    assert balances(ledger) == [-100, 20, 80]


@twins(lambda twin: hasattr(twin, "reverse"))
def test_a_reversal_restores_the_balances(ledger):
    ledger.reverse("pay")
    assert balances(ledger) == [-100, 100, 0]


@twins(lambda twin: hasattr(twin, "entries"))
def test_the_journal_holds_what_committed(ledger):
    journal = [(entry.key, [leg.signed for leg in entry.legs]) for entry in ledger.entries()]
    assert journal == [("fund", [100, -100]), ("pay", [80, -80])]


@twins(lambda twin: hasattr(twin, "lookup"))
def test_lookup_knows_what_committed(ledger):
    assert ledger.lookup("pay")
    assert not ledger.lookup("never-sent")


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair.name)
def test_a_pair_shares_its_promises_and_marks_its_bug(pair):
    assert spec_of(pair.buggy) == spec_of(pair.twin)
    assert all(hasattr(pair.buggy, name) == hasattr(pair.twin, name) for name in OPTIONAL)
    assert hasattr(pair.twin, "post") != hasattr(pair.twin, "transfer")
    assert "  # bug\n" in inspect.getsource(pair.buggy)


def test_every_check_and_pattern_has_a_pair():
    assert len({pair.check for pair in PAIRS}) == 8
    assert len({pair.pattern for pair in PAIRS}) == 6
