"""A Check computes exactly, reaches only accounts and entries, and always ends."""

import decimal
import pickle
from decimal import Decimal
from types import SimpleNamespace

import pytest

from recon_props.errors import CannotRun
from recon_props.ledger.contract import Entry, Leg
from recon_props.project.rules import Expression

ACCOUNTS = [
    SimpleNamespace(id="a", type="wallet", currency="USD", balance=Decimal("0.30")),
    SimpleNamespace(id="b", type="card", currency="USD", balance=-2.5),
]
ENTRIES = [Entry("k", [Leg("b", "debit", Decimal("0.30")), Leg("a", "credit", Decimal("0.30"))])]


def expression(source):
    return Expression("BR-1", "", source, "business-rules.md:9")


@pytest.mark.parametrize(
    "source",
    [
        "all(len(entry.legs) <= 3 for entry in entries)",
        "any(a.balance == 0.1 + 0.2 for a in accounts)",
        "sum(a.balance for a in accounts) == -2.2",
        "9007199254740993.01 - 9_007_199_254_740_993 == 0.01",
        "all(sum(leg.signed for leg in e.legs) == 0 for e in entries)",
        "len({a.currency for a in accounts}) == 1 < len(a for a in accounts)",
        "sum(a.type in ('wallet', 'x') for a in accounts) / 2 == 0.5",
        "max(abs(a.balance) for a in accounts) == min(2.5, 10 ** 2)",
        "max(a.balance for a in accounts if a.id == 'none') <= 100",
        "not (a for a in accounts if a.id == 'none')",
        "all(e.recorded_at is None and 'k' in e.key for e in entries)",
    ],
)
def test_a_true_check_holds_and_its_negation_does_not(source):
    with decimal.localcontext(prec=2):
        assert expression(source).holds(iter(ACCOUNTS), ENTRIES) is True
        assert expression(f"not ({source})").holds(ACCOUNTS, ENTRIES) is False


def test_it_says_whether_it_needs_the_journal_and_can_be_pickled():
    assert pickle.loads(pickle.dumps(expression("len(entries) < 2"))).uses_entries
    assert not expression("all(a.id != 'entries' for a in accounts)").uses_entries


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("open('x') == 1", "not allowed"),
        ("accounts.__class__ == 1", "Only an account"),
        ("all(a.__dict__ for a in accounts)", "no field of any account"),
        ("all(a.balanse > 0 for a in accounts)", "Did you mean 'balance'"),
        ("all(a.id.upper() for a in accounts)", "not allowed"),
        ("(lambda: True)()", "not allowed"),
        ("(x := True)", "not allowed"),
        ("len(acounts) > 0", "Did you mean 'accounts'"),
        ("'a' * 10 ** 9 == ''", "kind number"),
        ("len([1] * len(accounts)) > 0", "kind number"),
        ("1 << 9 > 0", "not allowed"),
        ("all(a.balance == '5' for a in accounts)", "compares number with text"),
        ("a.balance > 0 for a in accounts", "wrap it in all"),
        ("all((leg.amount > 0 for leg in e.legs) for e in entries)", "is a list"),
        ("all(True for a.id in accounts)", "for NAME in"),
        ("all(True for sum in accounts)", "already in use"),
        ("all(", "not one Python expression"),
        ("-" * 990 + "1 > 0", "nested too deeply"),
        ("1 + " * 999 + "1 > 0", "over 1,000 characters"),
    ],
    ids=lambda value: value[:30],
)
def test_anything_else_is_refused_when_it_is_read(source, message):
    with pytest.raises(CannotRun, match=f"^business-rules.md:9: the Check of BR-1 .*{message}"):
        expression(source)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("len([1" + " for _ in accounts" * 4 + "]) > 0", "walks over 2,000,000 items"),
        ("9 ** 9 ** 9 ** 9 > 0", "no answer"),
        ("1 / len(entries) > 0", "divides by zero"),
    ],
)
def test_a_check_with_no_answer_stops_the_run_and_gives_none(source, message):
    with pytest.raises(CannotRun, match=f"^business-rules.md:9: .*{message}"):
        expression(source).holds(ACCOUNTS * 500, [])
