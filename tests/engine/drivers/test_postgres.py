"""The server says who is blocked, and what comes of it replays exactly."""

import threading
from contextlib import asynccontextmanager, contextmanager

import asyncpg
import psycopg
import pytest
from psycopg_pool import ConnectionPool

from recon_props import Rejected, Scenario, explore, fault, sandbox, transfer
from recon_props.run.simulator import Simulator
from recon_props.zoo.sql.styles.databases import SCHEMA, Result, placeholders, postgres_url
from recon_props.zoo.sql.styles.drivers import OnePerThread, Psycopg, Psycopg2
from recon_props.zoo.sql.styles.wallets import (
    CLAIM,
    CREDIT,
    FUNDS,
    AsyncWallets,
    Wallets,
    require_funds,
)
from tests.engine.drivers.support import (
    HAS_POSTGRES,
    TWO_DEBITS,
    errors,
    findings,
    needs_postgres,
    plays,
    ring,
    transcript,
)

pytestmark = needs_postgres

RICH_SCHEMA = f"""{SCHEMA}
ALTER TABLE postings ADD FOREIGN KEY (destination) REFERENCES accounts INITIALLY DEFERRED;
CREATE TABLE seeded (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, note text,
                     twice int GENERATED ALWAYS AS (2 * id) STORED, drawn uuid);
INSERT INTO seeded (note) VALUES ('one'), ('two');
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'append only'; END $$;
CREATE TRIGGER append_only BEFORE DELETE ON seeded FOR EACH ROW EXECUTE FUNCTION refuse();
"""
if HAS_POSTGRES:
    RICH = sandbox.postgres_url(__name__)
    AT_IMPORT = psycopg.connect(RICH, autocommit=True)
    AT_IMPORT.execute(RICH_SCHEMA)


class Plain(Wallets):
    driver = Psycopg


def replays_cleanly(ledger, scenario, count):
    simulator = Simulator(ledger)
    first, again = (plays(simulator, scenario, count) for _ in range(2))
    assert not findings(first)
    assert transcript(first) == transcript(again)
    return first


def test_deadlock_victims_are_the_same_in_every_replay():
    played = replays_cleanly(Plain, ring(8, accounts=3), 8)
    assert errors(played) == {"DeadlockDetected: deadlock detected"}


class LocksAndSumsInOneStatement(Plain):
    """Once it has the lock, the statement goes on with the snapshot from before its wait."""

    def move(self, key, source, destination, cents):
        with self.database.transaction() as run:
            require_funds(self.locked_funds(run, source), cents)
            if run(CLAIM, key, source, destination, cents).changed:
                run(CREDIT, -cents, source)
                self.credit(run, destination, cents)

    def locked_funds(self, run, source):
        paid = f"(SELECT coalesce(sum(cents), 0) FROM postings WHERE {{}} = '{source}')"
        funds = f"{paid.format('destination')} - {paid.format('source')}"
        return run(f"SELECT {funds}, floor FROM accounts WHERE id = ? FOR UPDATE", source).rows


class LocksAndThenSums(LocksAndSumsInOneStatement):
    def locked_funds(self, run, source):
        run(f"{FUNDS} FOR UPDATE", source)
        return super().locked_funds(run, source)


def test_a_statement_that_waited_keeps_its_old_snapshot():
    found = explore(LocksAndSumsInOneStatement, TWO_DEBITS, schedules=60).violations
    assert [violation.check for violation in found] == ["LEDGER-NON-NEGATIVE-BALANCE"]
    assert not explore(LocksAndThenSums, TWO_DEBITS, schedules=60).violations


class Rich(Psycopg):
    def connect(self):
        return psycopg.connect(RICH, autocommit=True)


class WaitsAtCommit(Wallets):
    """The deferred foreign key needs a row that another has locked."""

    driver = Rich

    def move(self, key, source, destination, cents):
        with self.database.transaction() as run:
            run(CLAIM, f"{key} intent", source, destination, 0)
        with self.database.transaction() as run:
            run(f"{FUNDS} FOR UPDATE", destination)
            if run(CLAIM, key, source, destination, cents).changed:
                self.debit(run, source, cents)
                self.credit(run, destination, cents)

    entries = None


def test_a_commit_may_wait_too():
    fan_in = Scenario(dict.fromkeys("abcde", "9"), [[transfer(name, "e", "1")] for name in "abcd"])
    assert not errors(replays_cleanly(WaitsAtCommit, fan_in, 12))


class Impatient(Plain):
    def debit(self, run, account, cents):
        run("SET LOCAL lock_timeout = '30s'")
        super().debit(run, account, cents)

    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()

    def credit(self, run, account, cents):
        with self.lock:
            super().credit(run, account, cents)


def test_a_lock_timeout_fires_in_simulated_time():
    assert errors(replays_cleanly(Impatient, ring(2), 15)) == {
        "LockNotAvailable: canceling statement due to lock timeout"
    }


class Advisory(Plain):
    def move(self, key, source, destination, cents):
        self.database.read("SELECT pg_advisory_lock(1)")
        try:
            super().move(key, source, destination, cents)
        finally:
            self.database.read("SELECT pg_advisory_unlock(1)")


def test_an_advisory_lock_is_waited_for_outside_transactions():
    assert not errors(replays_cleanly(Advisory, ring(5), 6))


class NeverRollsBack(Plain):
    def move(self, key, source, destination, cents):
        run = self.database.run
        run("BEGIN")
        run(f"{FUNDS} FOR UPDATE", source)
        if run(CLAIM, key, source, destination, cents).changed:
            self.debit(run, source, cents)
            self.credit(run, destination, cents)
        run("COMMIT")


def test_a_transaction_that_is_left_open_is_named_in_the_deadlock():
    too_much = Scenario({"a": "1", "b": "0"}, TWO_DEBITS.clients)
    (found,) = {finding[-73:] for finding in findings(plays(NeverRollsBack, too_much, 1))}
    assert "holds in a transaction that it never ended" in found


class SwallowsErrors(Plain):
    def credit(self, run, account, cents):
        try:
            super().credit(run, account, cents)
        except psycopg.OperationalError:
            return


def test_a_swallowed_error_has_still_failed_the_transaction():
    struck = transfer("a", "b", "1", fault=fault("write-error", 3))
    found = explore(SwallowsErrors, Scenario({"a": "9", "b": "0"}, [[struck]]), schedules=2)
    assert [violation.check for violation in found.violations] == ["OUTCOME-EXACTLY-ONCE"]


class Batches(Plain):
    def credit(self, run, account, cents):
        cursor = self.database.local.connection.cursor()
        cursor.executemany(placeholders(CREDIT, "%s"), [(1, account), (cents - 1, account)])
        if not cursor.rowcount:
            raise Rejected
        with cursor.copy("COPY accounts TO STDOUT") as copy:
            assert list(copy.rows())
        with cursor.copy("COPY postings FROM STDIN"):
            pass
        assert len(run("SELECT repeat(?, 500000) FROM accounts LIMIT 1", "x").rows[0][0]) == 500_000


def test_pipelines_copies_and_long_replies_pass_through():
    assert errors(replays_cleanly(Batches, ring(4, accounts=2), 5)) <= {
        "DeadlockDetected: deadlock detected"
    }


@pytest.mark.parametrize("driver", [Psycopg, Psycopg2])
def test_threads_that_share_a_connection_share_its_transaction(driver):
    class Shared(driver):
        def __init__(self):
            super().__init__()
            self.local = type("Everyones", (), {})()

    ledger = type("Ledger", (Wallets,), {"driver": Shared, "__module__": __name__})
    assert any("CONSERVATION" in found for found in findings(plays(ledger, ring(3), 10)))


class Pooled(OnePerThread):
    def __init__(self):
        self.pool = ConnectionPool(postgres_url(), min_size=1, max_size=3, open=True)

    @contextmanager
    def transaction(self):
        with self.pool.connection() as connection:

            def run(sql, *values):
                cursor = connection.execute(placeholders(sql, "%s"), values)
                return Result(cursor.fetchall() if cursor.description else [], cursor.rowcount)

            yield run

    def read(self, sql, *values):
        with self.transaction() as run:
            return run(sql, *values).rows

    def close(self):
        self.pool.close()


def test_psycopgs_pool_is_scheduled():
    ledger = type("Ledger", (Wallets,), {"driver": Pooled, "__module__": __name__})
    assert not errors(replays_cleanly(ledger, ring(5), 4))


class AsyncPooled(AsyncWallets):
    def __init__(self):
        self.database, self.pool = self, None

    @asynccontextmanager
    async def transaction(self):
        options = {"min_size": 2, "max_size": 3, "statement_cache_size": 0}
        self.pool = self.pool or await asyncpg.create_pool(postgres_url(), **options)
        async with self.pool.acquire() as connection, connection.transaction():

            async def run(sql, *values):
                ending = "" if sql.startswith("SELECT") else " RETURNING 1"
                rows = await connection.fetch(placeholders(sql, "${}") + ending, *values)
                return Result(rows, len(rows))

            yield run

    async def close(self):
        if self.pool:
            await self.pool.close()


def test_asyncpgs_pool_is_scheduled():
    played = replays_cleanly(AsyncPooled, ring(6, accounts=2), 5)
    assert errors(played) <= {"DeadlockDetectedError: deadlock detected"}


DRAWN = set()


class ChangesEverything(Wallets):
    driver = Rich

    def __init__(self):
        super().__init__()
        run = AT_IMPORT.execute
        assert run("SELECT id, note, twice FROM seeded").fetchall() == [
            (1, "one", 2),
            (2, "two", 4),
        ]
        run("UPDATE seeded SET note = 'changed' WHERE id = 1")
        added = run("INSERT INTO seeded (drawn) VALUES (gen_random_uuid()) RETURNING id, drawn")
        DRAWN.add(added.fetchone())
        run("CREATE TYPE mood AS ENUM ('calm'); CREATE TABLE late (id serial PRIMARY KEY, m mood)")
        run("CREATE INDEX late_index ON accounts (cents); CREATE VIEW seen AS SELECT * FROM late")


def test_rows_sequences_ids_and_tables_are_put_back():
    assert not findings(plays(ChangesEverything, ring(2), 3))
    assert [number for number, _ in DRAWN] == [3]
