"""A ledger never reaches a database that is not the sandbox's, and other code is left alone."""

import asyncio
import importlib
import socket
import sqlite3
from contextlib import closing

import aiosqlite
import asyncpg
import psycopg
import psycopg2
import pytest
import sqlalchemy

from recon_props import InMemoryLedger, explore
from recon_props.engine import drivers
from recon_props.errors import CannotRun
from tests.engine.drivers.support import TWO_DEBITS


@pytest.fixture
def existing(tmp_path):
    path = tmp_path / "books.db"
    with closing(sqlite3.connect(path)) as db:
        db.execute("CREATE TABLE precious (n)")
    before = path.read_bytes()
    yield path
    assert path.read_bytes() == before


@pytest.fixture
def server():
    """The port of a listener that nobody may call."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield listener.getsockname()[1]
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def calling(reach):
    """A ledger that calls `reach` in each transfer, and hides what comes of it."""

    class Ledger(InMemoryLedger):
        def post(self, transaction):
            try:  # noqa: SIM105
                reach()
            except Exception:
                pass
            super().post(transaction)

    return Ledger


def awaiting(reach):
    class Ledger(InMemoryLedger):
        async def open_account(self, account):
            await reach()

    return Ledger


def refused(ledger, cause):
    with pytest.raises(CannotRun, match=rf"test_guard\.py:\d+: the ledger {cause}"):
        explore(ledger, TWO_DEBITS, schedules=1)
    return True


def test_an_existing_file_is_refused(existing):
    for name, uri in ((existing, False), (f"file:{existing}?mode=rw", True)):
        drop = lambda: sqlite3.connect(name, uri=uri).execute("DROP TABLE precious")  # noqa: B023, E731
        assert refused(calling(drop), "opens .*books.db")
    assert refused(awaiting(lambda: aiosqlite.connect(existing)), "opens .*books.db")


def test_a_connection_from_before_the_run_is_refused_to_the_ledger_alone(existing):
    db = sqlite3.connect(existing, check_same_thread=False)
    engine = sqlalchemy.create_engine(f"sqlite:///{existing}")
    engine.connect().close()

    def drop_through_the_pool():
        with engine.begin() as connection:
            connection.exec_driver_sql("DROP TABLE precious")

    assert refused(calling(drop_through_the_pool), "opens")
    ledger = calling(lambda: db.execute("DROP TABLE precious"))
    ledger.connection = db
    assert refused(ledger, "opens")
    assert db.execute("SELECT count(*) FROM precious").fetchone() == (0,)


def test_a_file_of_the_ledgers_own_making_is_allowed(tmp_path):
    def note():
        sqlite3.connect(tmp_path / "new.db").execute("CREATE TABLE IF NOT EXISTS log (n)")

    assert not explore(calling(note), TWO_DEBITS, schedules=3).violations
    assert (tmp_path / "new.db").stat().st_size


def test_another_server_is_refused_before_it_is_called(server):
    url, cause = f"postgresql://me@127.0.0.1:{server}/books", f"connects to 127.0.0.1:{server}"
    assert refused(calling(lambda: psycopg.connect(url)), cause)
    assert refused(calling(lambda: psycopg2.connect(url)), cause)
    assert refused(calling(lambda: socket.create_connection(("127.0.0.1", server))), cause)
    assert refused(awaiting(lambda: asyncpg.connect(url)), cause)
    assert refused(awaiting(lambda: psycopg.AsyncConnection.connect(url)), cause)


@pytest.mark.parametrize(
    "line",
    [
        "sqlite3.connect({path!r})",
        "asyncio.run(asyncio.wait_for(aiosqlite.connect({path!r}), 9))",
        "psycopg.connect(host='127.0.0.1', port={port})",
        "asyncio.run(asyncpg.connect(host='127.0.0.1', port={port}))",
    ],
)
def test_the_guard_stands_at_import(line, existing, server, tmp_path, monkeypatch):
    statement = line.format(path=str(existing), port=server)
    source = f"import aiosqlite, asyncio, asyncpg, psycopg, sqlite3\n{statement}\n"
    (tmp_path / "reaches_out.py").write_text(source)
    monkeypatch.syspath_prepend(tmp_path)
    with drivers.intercepted(), pytest.raises(CannotRun, match=r"the ledger (opens|connects)"):
        importlib.import_module("reaches_out")


def test_other_code_gets_plain_connections(existing):
    async def tables():
        async with aiosqlite.connect(existing) as db:
            return await db.execute_fetchall("SELECT name FROM sqlite_master")

    explore(InMemoryLedger, TWO_DEBITS, schedules=1)
    with closing(sqlite3.connect(existing)) as db:
        assert type(db) is sqlite3.Connection
    assert asyncio.run(tables()) == [("precious",)]
    assert psycopg2.extensions.get_wait_callback() is None
