"""A hint names the faulty line, or there is none."""

import re
import sqlite3
import sys
import threading
from contextlib import closing
from decimal import Decimal
from functools import partial
from types import SimpleNamespace

import pytest

from recon_props import (
    Entry,
    LedgerSpec,
    Leg,
    Mismatch,
    Rejected,
    Scenario,
    check,
    explore,
    opened_as,
    sandbox,
    transfer,
)
from recon_props.output.hints.source import line_at
from recon_props.output.hints.trail import Pointer
from recon_props.zoo.catalog import pairs
from recon_props.zoo.styles.minor_units import MinorUnits
from tests.zoo.found import found
from tests.zoo.harness import faulty_lines

ZOO = [pair for kind in ("threads", "tasks", "sql") for pair in pairs(kind)]
#: These lack a check altogether, so no line that ran is at fault.
WITHOUT_A_CAUSE = {"unbalanced_posting"}
TWO_DEBITS = Scenario({"alice": "1.00", "bob": "0.00"}, [[transfer("alice", "bob", "1.00")]] * 2)


def named(name):
    return found(next(pair for pair in ZOO if pair.name == name))


@pytest.mark.parametrize("pair", ZOO, ids=lambda pair: pair.name)
def test_the_hint_names_the_faulty_line(pair):
    violation = found(pair)
    if pair.name in WITHOUT_A_CAUSE:
        assert violation.hint is None
        return
    hint = violation.hint
    assert faulty_lines(violation), hint
    assert len(hint.lines) <= 4 and len(hint.cause) <= 220
    assert all(f":{line.number}" in hint.cause for line in hint.lines)
    assert not re.search(r"0x|/|[0-9a-f]{12}", hint.cause)


def test_nine_bugs_in_ten_have_a_hint():
    assert len(WITHOUT_A_CAUSE) <= len(ZOO) / 10


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("double_spend", "under the lock"),
        ("check_await_debit", "asyncio.Lock"),
        ("checked_before_queueing", "one job of the worker"),
        ("lost_update", "FOR UPDATE"),
        ("snapshot_skew", "SERIALIZABLE"),
    ],
)
def test_one_kind_of_race_has_the_cure_of_its_stack(name, cure):
    assert cure in named(name).hint.cure


class Purse:
    __slots__ = ("amount", "floor")

    def __init__(self, floor):
        self.amount, self.floor = Decimal(0), floor


class Purses:
    """It keeps its money in objects, as nothing in the zoo does."""

    def __init__(self):
        self.purses, self.lock, self.keys = {}, threading.Lock(), set()

    def open_account(self, account):
        self.purses[account.id] = Purse(account.floor)

    def balance(self, account_id):
        with self.lock:
            return self.purses[account_id].amount

    def transfer(self, key, source, destination, amount):
        payer, payee = self.purses[source], self.purses[destination]
        if payer.floor is not None and payer.amount - amount < payer.floor:
            raise Rejected("too little")
        with self.lock:
            if key not in self.keys:
                self.keys.add(key)
                payer.amount -= amount
                payee.amount += amount


def test_a_race_on_attributes_names_the_account_and_both_lines():
    hint = explore(Purses, TWO_DEBITS, schedules=60).violations[0].hint
    assert re.fullmatch(
        r"Client (\d) read alice at test_hints.py:\d+; client \d wrote it at :\d+ before client \1 "
        r"acted on it\.",
        hint.cause,
    )
    assert [line.source[:14] for line in hint.lines] == ["if payer.floor", "payer.amount -"]


class CountsCallers(Purses):
    callers = 0

    def transfer(self, key, source, destination, amount):
        self.callers += 1
        with self.lock:
            self.purses[source].amount -= amount
            self.purses[destination].amount += amount * (2 if self.callers > 1 else 1)
        self.callers -= 1


def test_a_counter_that_every_caller_changes_is_not_taken_for_a_stale_read():
    paying = [[transfer("alice", "bob", "1.00")], [transfer("carol", "dave", "1.00")]]
    scenario = Scenario({"alice": 1, "bob": 0, "carol": 1, "dave": 0}, paying)
    violations = explore(CountsCallers, scenario, schedules=60).violations
    assert violations and all(violation.hint is None for violation in violations)


class KeepsHalf(MinorUnits):
    def move(self, source, destination, units):
        self.units[source] -= units
        self.units[destination] += units // 2


def test_a_wrong_sum_is_not_blamed_on_clients_that_merely_overlap():
    scenario = Scenario(
        {"alice": "0.00", "bob": "0.00"},
        [[transfer("alice", "bob", "1.00")]] * 2,
        accounts={"alice": opened_as(unlimited=True)},
    )
    violations = explore(KeepsHalf, scenario, schedules=20).violations
    assert violations and all(violation.hint is None for violation in violations)


def test_a_rule_of_the_projects_that_one_client_breaks_gets_no_hint():
    @check("SMALL")
    def small(view):
        if any(each.id == "bob" and each.balance for each in view.accounts):
            yield Mismatch("bob has nothing", "bob has something")

    [violation] = explore(MinorUnits, TWO_DEBITS, schedules=20, checks=[small]).violations
    assert violation.hint is None


class Rows(dict):
    put = dict.__setitem__


class StopsHalfWay(MinorUnits):
    def __init__(self):
        super().__init__()
        self.log = sandbox.store(Rows(), writes=["put"])

    def move(self, source, destination, units):
        self.units[source] -= units
        self.log.put(source, units)
        self.units[destination] += units


def test_a_write_error_between_the_legs_names_the_first_leg_and_the_fault():
    paying = [[transfer("alice", "bob", "1.00", fault="write-error")]]
    hint = explore(StopsHalfWay, Scenario(TWO_DEBITS.baseline, paying), 2).violations[0].hint
    assert [line.source for line in hint.lines] == [
        "self.units[source] -= units",
        "self.log.put(source, units)",
    ]


def test_looking_for_a_cause_runs_no_property_and_leaves_no_tracer():
    calls = []

    class Counted(Purses):
        @property
        def never(self):
            calls.append(1)

        def transfer(self, *request):
            _ = self.keys is None and self.never.attribute
            super().transfer(*request)

    before = sys.gettrace()
    assert explore(Counted, TWO_DEBITS, schedules=60).violations[0].hint
    assert not calls and sys.gettrace() is before


class TwoColumns:
    """Every leg adds to both columns of its account, and to one of them nothing."""

    spec = LedgerSpec(overdraft=True, idempotent=False)

    def __init__(self):
        self.pages = {}

    def open_account(self, account):
        self.pages[account.id] = SimpleNamespace(debits=Decimal(0), credits=Decimal(0), legs=0)

    def balance(self, account_id):
        return self.pages[account_id].credits - self.pages[account_id].debits

    def transfer(self, key, source, destination, amount):
        for name, debit, credit in ((source, amount, 0), (destination, 0, amount)):
            page = self.pages[name]
            page.debits += debit
            page.credits += credit


class CountsLegs(TwoColumns):
    def transfer(self, key, source, destination, amount):
        payer, payee = self.pages[source], self.pages[destination]
        payer.debits += amount
        payer.legs += 1
        payee.credits += amount


@pytest.mark.parametrize(
    ("ledger", "payee", "words"),
    [
        (TwoColumns, "bob", "not yet bob"),
        (CountsLegs, "bob", "not yet bob"),
        (TwoColumns, "alice", "had yet to write it again"),
    ],
)
def test_half_a_posting_names_the_write_that_would_complete_it(ledger, payee, words):
    scenario = Scenario({"alice": 0, "bob": 0}, [[transfer("alice", payee, "1.00")]])
    hint = explore(ledger, scenario, schedules=5).violations[0].hint
    assert "had written alice" in hint.cause and words in hint.cause
    assert ".debits +=" in hint.lines[0].source and ".credits +=" in hint.lines[1].source


class RowAtATime:
    spec = LedgerSpec(overdraft=True, idempotent=False)
    #: The parts of the amount that are credited, each in a leg of its own.
    parts = ("1",)
    commits_each_row = True

    def __init__(self):
        self.path = sandbox.path("rows.db")
        with closing(sqlite3.connect(self.path)) as db:
            db.execute("CREATE TABLE IF NOT EXISTS legs (key, account, side, amount)")
            db.execute("CREATE TABLE IF NOT EXISTS requests (key)")

    def open_account(self, account):
        pass

    def transfer(self, key, source, destination, amount):
        legs = [(source, "debit", amount)]
        legs += [(destination, "credit", round(amount * Decimal(p), 2)) for p in self.parts]
        with closing(sqlite3.connect(self.path)) as db, db:
            db.execute("INSERT INTO requests VALUES (?)", (key,))
            db.commit()
            for account, side, part in legs:
                db.execute("INSERT INTO legs VALUES (?, ?, ?, ?)", (key, account, side, str(part)))
                if self.commits_each_row and (side == "credit" or len(legs) == 2):
                    db.commit()

    def entries(self):
        legs = {}
        with closing(sqlite3.connect(self.path)) as db:
            for key, account, side, amount in db.execute("SELECT * FROM legs").fetchall():
                legs.setdefault(key, []).append(Leg(account, side, Decimal(amount)))
        return [Entry(key, each) for key, each in legs.items()]

    def balance(self, account_id):
        legs = (leg for entry in self.entries() for leg in entry.legs)
        return -sum((leg.signed for leg in legs if leg.account == account_id), Decimal(0))


class LastLegLate(RowAtATime):
    parts = ("0.5", "0.5")


class RoundsThirds(RowAtATime):
    parts, commits_each_row = ("0.333", "0.333", "0.334"), False


@pytest.mark.parametrize(
    ("ledger", "cause", "source"),
    [
        (RowAtATime, "in another transaction", "INSERT INTO legs"),
        (LastLegLate, "in another transaction", "INSERT INTO legs"),
        (RoundsThirds, "rounded one by one", "round("),
    ],
)
def test_an_entry_between_two_commits_is_not_blamed_on_rounding(ledger, cause, source):
    scenario = Scenario({"alice": 0, "bob": 0}, [[transfer("alice", "bob", "1.00")]])
    violations = explore(ledger, scenario, schedules=2).violations
    [hint] = [each.hint for each in violations if each.check == "LEDGER-DOUBLE-ENTRY"]
    assert cause in hint.cause and source in hint.lines[0].source


def test_a_refusal_by_return_value_is_told_to_raise():
    class SaysFalse(Purses):
        def transfer(self, *request):
            try:
                super().transfer(*request)
            except Rejected:
                return False

    hint = explore(SaysFalse, TWO_DEBITS, schedules=1).violations[0].hint
    assert [line.source for line in hint.lines] == ["return False"]
    assert "Raise Rejected" in hint.cure


def test_two_clients_under_two_locks_are_not_told_to_keep_theirs():
    class LockEach(Purses):
        def transfer(self, key, source, destination, amount):
            payer, payee = self.purses[source], self.purses[destination]
            with threading.Lock():
                if payer.floor is not None and payer.amount < amount:
                    raise Rejected("too little")
                payer.amount, payee.amount = payer.amount - amount, payee.amount + amount

    assert "not the same one" in explore(LockEach, TWO_DEBITS, 60).violations[0].hint.cure


def test_a_line_is_named_with_its_file_after_two_files_were():
    at = Pointer()
    one, other = (partial(line_at, name) for name in ("one.py", "other.py"))
    spelt = [at(one(1), other(2)), at(other(3)), at(other(4), other(5)), at(other(6))]
    assert spelt == ["one.py:1 (from other.py:2)", "other.py:3", ":4 (from :5)", ":6"]
