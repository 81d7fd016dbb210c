"""SQLite decides who waits, and the wait is simulated."""

import sqlite3
import sys
import threading
from contextlib import closing
from decimal import Decimal

import pytest

from recon_props import Rejected, Scenario, explore, sandbox, transfer
from recon_props.errors import CannotRun
from recon_props.run.simulator import Simulator, pinned
from recon_props.zoo.sql.styles.databases import SCHEMA
from recon_props.zoo.sql.styles.wallets import CLAIM, CREDIT, DEBIT, FUNDS, OPEN, in_cents
from tests.engine.drivers.support import TWO_DEBITS, errors, findings, plays, ring, transcript


class Careful:
    """Makes its tables anew in each schedule, and a connection for each call."""

    journal, begin = "DELETE", "BEGIN IMMEDIATE"

    def __init__(self):
        self.path = sandbox.path(f"{self.journal}.db")
        with closing(self.connect()) as db:
            db.execute(f"PRAGMA journal_mode = {self.journal}")
            db.executescript(SCHEMA)

    def connect(self):
        return sqlite3.connect(self.path, 3600)

    def open_account(self, account):
        with self.connect() as db:
            db.execute(OPEN, (account.id, in_cents(account.floor)))

    def transfer(self, key, source, destination, amount):
        with self.connect() as db:
            self.move(db, key, source, destination, in_cents(amount))

    def move(self, db, key, source, destination, cents):
        db.execute(self.begin)
        db.execute(FUNDS, (source,)).fetchall()
        if db.execute(CLAIM, (key, source, destination, cents)).rowcount:
            if not db.execute(f"{DEBIT} RETURNING id", (cents, source, cents)).fetchone():
                raise Rejected
            db.executemany(CREDIT, iter([(1, destination), (cents - 1, destination)]))

    def balance(self, account_id):
        return Decimal(self.connect().execute(FUNDS, (account_id,)).fetchone()[0]) / 100


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_busy_file_is_waited_for_however_long_the_timeout(journal):
    played = plays(type("Ledger", (Careful,), {"journal": journal}), ring(4), 20)
    assert not findings(played)
    assert not errors(played)


@pytest.mark.parametrize("journal", ["DELETE", "WAL"])
def test_a_reader_that_wants_to_write_fails_at_once_as_it_really_does(journal):
    ledger = type("Ledger", (Careful,), {"journal": journal, "begin": "BEGIN"})
    played = plays(ledger, ring(2), 30)
    assert not findings(played)
    assert errors(played) == {"OperationalError: database is locked"}
    assert max(play.sim.elapsed for play in played) < 100


@pytest.mark.skipif(sys.version_info < (3, 12), reason="autocommit came with Python 3.12")
@pytest.mark.parametrize("autocommit", [True, False])
def test_either_autocommit_mode_is_rolled_back_by_a_lost_commit(autocommit):
    class Modern(Careful):
        begin = "BEGIN IMMEDIATE" if autocommit else "SELECT 1"

        def transfer(self, key, source, destination, amount):
            with closing(sqlite3.connect(self.path, autocommit=autocommit)) as db:
                self.move(db, key, source, destination, in_cents(amount))
                db.execute("COMMIT") if autocommit else db.commit()

    clients = [[transfer("a", "b", "1", fault="commit-lost")], [transfer("a", "b", "1")]]
    played = plays(Modern, Scenario({"a": "9", "b": "0"}, clients), 10)
    assert not findings(played)
    assert any("injected commit-lost" in error for error in errors(played))


class LeavesItOpen(Careful):
    def transfer(self, key, source, destination, amount):
        db = self.connect()
        self.move(db, key, source, destination, in_cents(amount))
        db.commit()


class ClosesIt(Careful):
    def transfer(self, key, source, destination, amount):
        with closing(self.connect()) as db:
            self.move(db, key, source, destination, in_cents(amount))
            db.commit()


def test_a_lock_ends_with_its_connection_and_not_before():
    too_much = Scenario({"a": "1", "b": "0"}, TWO_DEBITS.clients)
    assert errors(plays(ClosesIt, too_much, 5)) == {"Rejected"}
    assert "OperationalError: database is locked" in errors(plays(LeavesItOpen, too_much, 1))


class Scripted(Careful):
    script = "{debit}; {credit};"

    def transfer(self, key, source, destination, amount):
        update, cents = "UPDATE accounts SET cents = cents + {} WHERE id = '{}'", in_cents(amount)
        steps = {
            "debit": update.format(-cents, source),
            "credit": update.format(cents, destination),
        }
        self.connect().executescript(self.script.format(**steps))


class ScriptedAtomically(Scripted):
    script = "BEGIN IMMEDIATE; {debit}; SELECT ';'; {credit}; COMMIT"


def test_each_statement_of_a_script_is_a_step():
    assert explore(Scripted, ring(2), schedules=5).violations[0].check == "LEDGER-CONSERVATION"
    assert not explore(ScriptedAtomically, ring(2), schedules=30).violations


class OneConnection(Careful):
    any_thread = True

    def __init__(self):
        self.db = sqlite3.connect(":memory:", check_same_thread=not self.any_thread)
        self.db.executescript(SCHEMA)
        self.lock = threading.Lock()

    def connect(self):
        return self.db

    def transfer(self, *args):
        with self.lock:
            super().transfer(*args)


class OneLockedConnection(OneConnection):
    def balance(self, account_id):
        with self.lock:
            return super().balance(account_id)


def test_a_shared_connection_shows_what_is_not_yet_committed():
    assert explore(OneConnection, ring(2), schedules=5).violations[0].check == "LEDGER-CONSERVATION"
    assert not explore(OneLockedConnection, ring(2), schedules=30).violations


def test_a_connection_still_refuses_other_threads():
    played = plays(type("Ledger", (OneConnection,), {"any_thread": False}), ring(2), 1)
    assert any("same thread" in error for error in errors(played))


KEPT = sandbox.path("kept.db")
SIDE_FILE = sandbox.path("kept/notes.txt")
SIDE_FILE.write_text("from the import")
with closing(sqlite3.connect(KEPT)) as first, first:
    first.executescript(f"{SCHEMA} CREATE TABLE runs (n INTEGER PRIMARY KEY AUTOINCREMENT);")
    first.execute("INSERT INTO runs DEFAULT VALUES")
local = threading.local()


class OutlivesSchedules(Careful):
    def __init__(self):
        with self.connect() as db:
            assert db.execute("INSERT INTO runs DEFAULT VALUES").lastrowid == 2
        assert [file.read_text() for file in SIDE_FILE.parent.iterdir()] == ["from the import"]
        SIDE_FILE.write_text("from a schedule")
        SIDE_FILE.with_name("more.txt").write_text("from a schedule")

    def connect(self):
        if not hasattr(local, "db"):
            local.db = sqlite3.connect(KEPT)
        return local.db


def test_files_are_put_back_under_open_connections_and_the_first_schedule_is_like_any():
    simulator = Simulator(OutlivesSchedules)
    played = plays(simulator, ring(2), 10)
    assert not findings(played)
    script = simulator.script(played[-1].pinned())
    alone = simulator.run(lambda: simulator.play(script, pinned(script.scenario)))
    assert transcript([alone]) == transcript(played[-1:])


@pytest.mark.parametrize("name", ["/etc/ledger.db", "../ledger.db", ""])
def test_a_path_must_lie_in_the_sandbox(name):
    with pytest.raises(CannotRun, match="give a plain name"):
        sandbox.path(name)
