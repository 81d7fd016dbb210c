import queue
import sqlite3
import threading
from contextlib import closing
from decimal import Decimal

import pytest

from recon_props import CannotRun, LedgerSpec, Scenario, call, debit, post, transfer, turn
from tests.ledgers import Bare, broken


class Raises(Bare):
    def __init__(self):
        raise ValueError("no config")


class Incomplete:
    def open_account(self, account):
        pass


class KeepsKeys(Bare):
    everyones = set()  # noqa: RUF012

    def __init__(self):
        super().__init__()
        self.paid = self.everyones


class KeepsBalances(Bare):
    rows = {}  # noqa: RUF012

    def open_account(self, account):
        self.balances = self.rows
        self.rows.setdefault(account.id, Decimal(0))
        self.floors[account.id] = account.floor


class GivesNone(Bare):
    def balance(self, account_id):
        return self.balances[account_id] or None


class GivesText(Bare):
    def balance(self, account_id):
        return str(self.balances[account_id])


class TakesNoKey(Bare):
    def transfer(self, source, destination, amount):
        pass


class GivesRows(Bare):
    def entries(self):
        return [{"key": key} for key in self.paid]


@pytest.mark.parametrize(
    ("ledger", "line", "message"),
    [
        (Raises, 'raise ValueError("no config")', "making the ledger raised ValueError: no config"),
        (Incomplete, "class Incomplete", "lacks balance and transfer"),
        (KeepsKeys, "everyones = set()", "everyones keeps state from one schedule to the next"),
        (KeepsBalances, "rows = {}", "rows keeps state from one schedule to the next"),
        (GivesNone, "def balance", "balance returned None"),
        (GivesText, "def balance", "balance returned '"),
        (TakesNoKey, "def transfer", "cannot be called as transfer(key, source"),
        (GivesRows, "def entries", "where an Entry should be"),
    ],
)
def test_the_message_names_the_line(ledger, line, message):
    with pytest.raises(CannotRun) as refusal:
        broken(ledger)
    name, number, said = str(refusal.value).split(":", 2)
    assert name == "test_bad_adapters.py" and message in said
    with open(__file__) as source:
        assert line in source.readlines()[int(number) - 1]


def test_a_loop_without_end_is_a_progress_violation():
    class Loops(Bare):
        def transfer(self, *args):
            while True:
                pass

    assert broken(Loops, schedules=1) == ["OUTCOME-PROGRESS"]


def test_a_thread_from_before_the_ledger_is_refused_not_blamed():
    jobs = queue.Queue()

    def serve():
        while jobs.get() is not None:
            pass

    class Waits(Bare):
        def transfer(self, *args):
            threading.Event().wait()

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        with pytest.raises(CannotRun, match="started outside the ledger's constructor"):
            broken(Waits)
    finally:
        jobs.put(None)
        thread.join()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: transfer("a", "b", 0.1), "not an exact amount"),
        (lambda: transfer("a", "b", "1", fault="flood"), "is no fault"),
        (lambda: turn(0), "write turn"),
        (lambda: Scenario({}, [transfer("a", "b", "1")]), "each client is a list"),
        (lambda: Scenario({}, [[]] * 1001), "the limit is 1,000"),
        (lambda: LedgerSpec(account_types=["wallet"]), "has no normal side"),
        (lambda: broken(Bare, Scenario({"a": 1}, [[transfer("a", "b", 1)]])), "give 'b' a balance"),
        (lambda: broken(Bare, Scenario({"a": 1}, [[post(debit("a", 1))]])), "has no post"),
        (lambda: broken(Bare, Scenario({"a": 1}, [[call("requires")]])), "mean 'require'"),
        (lambda: broken(Bare, Scenario({"a": 1}, [[call("require")]])), "Every call of require"),
    ],
)
def test_a_mistake_in_a_scenario_is_told(make, message):
    with pytest.raises(CannotRun, match=message):
        make()


def test_a_forgotten_await_is_named():
    class Forgets(Bare):
        async def fetch(self):
            return Decimal(0)

        async def balance(self, account_id):
            return self.fetch()

    with pytest.raises(CannotRun, match=r"fetch\(\) with no await"):
        broken(Forgets)


def test_a_database_outside_the_sandbox_is_named(tmp_path):
    class Strays(Bare):
        def open_account(self, account):
            super().open_account(account)
            with closing(sqlite3.connect(tmp_path / "books.db")) as db, db:
                db.execute("CREATE TABLE IF NOT EXISTS accounts (id PRIMARY KEY)")
                db.execute("INSERT INTO accounts VALUES (?)", [account.id])

    with pytest.raises(CannotRun, match=r'sandbox.path\("books.db"\)'):
        broken(Strays)
