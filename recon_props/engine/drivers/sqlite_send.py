"""One SQLite statement on its way: SQLite says that the file is busy, and we do the waiting."""

from __future__ import annotations

import re
import sqlite3
from _thread import get_ident
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakSet

from recon_props.engine import faults
from recon_props.engine.actors import current
from recon_props.engine.aside import run_now
from recon_props.engine.clock import real_sleep
from recon_props.engine.drivers.caller import Caller, Holder
from recon_props.engine.drivers.sqlite_file import SqliteFile, collect_dropped
from recon_props.engine.drivers.statements import (
    BEGIN,
    COMMIT,
    ROLLBACK,
    SETTING,
    Statement,
    parse,
)

if TYPE_CHECKING:
    from recon_props.engine.drivers.sqlite import Connection, Cursor

T = TypeVar("T")

_BUSY_TIMEOUT = re.compile(r"busy_timeout\s*[=(]\s*(\d+)", re.IGNORECASE)
_REAL_NAP = 0.005
_FAILURES = {
    faults.WRITE_ERROR: ("database or disk is full", "SQLITE_FULL"),
    faults.COMMIT_LANDED: ("disk I/O error", "SQLITE_IOERR"),
    faults.COMMIT_LOST: ("disk I/O error", "SQLITE_IOERR"),
}
_Real, _RealCursor = sqlite3.Connection, sqlite3.Cursor
#: Connections that have been used since the last schedule ended.
_used: WeakSet[Connection] = WeakSet()


class Line(Holder):
    """Our side of one connection."""

    def __init__(self, file: SqliteFile, timeout: float, thread: int | None) -> None:
        super().__init__()
        self.file = file
        self.timeout = timeout
        #: The only thread that may use it. We do this check, so that we may roll back from any.
        self.thread = thread
        #: The thread whose statement is already on its way through `run`.
        self.inside: int | None = None
        #: How often it has waited. Whoever was woken passes that on when it is done.
        self.waits = 0
        self.closed = False
        self.cursors: WeakSet[Cursor] = WeakSet()


async def run(connection: Connection, sql: str, send: Callable[[], T], caller: Caller) -> T:
    """Send one statement: pause before it, let a fault strike it, and wait while it is busy."""
    line, statement = connection._rp, parse(sql)
    kind = statement.kind
    if kind not in (SETTING, BEGIN) and (connection.in_transaction or not _is_end(statement)):
        await caller.pause(statement)
        if caller.abandoned and kind != ROLLBACK:
            caller.finish()
    if caller.actor is not None and line.actor is None:
        _used.add(connection)
    line.used_by(caller)
    if statement.calls:  # no function of SQLite's writes
        statement = parse("SELECT * FROM anywhere")
    if statement.writes and line.file.folder is not None:
        line.file.folder.touched = True
    fault = caller.fault(statement, line.wrote if kind == COMMIT else _autocommits(connection))
    held, waits = connection.in_transaction, line.waits
    try:
        if fault == faults.COMMIT_LOST:
            _roll_back(connection)
        if fault in (faults.WRITE_ERROR, faults.COMMIT_LOST):
            raise _failure(fault)
        result = await _when_free(connection, statement, send, caller)
        if kind == SETTING and (timeout := _BUSY_TIMEOUT.search(sql)):
            line.timeout = int(timeout[1]) / 1000
            _RealCursor(connection).execute("PRAGMA busy_timeout = 0")
        committed = line.ran(statement, connection.in_transaction)
    except sqlite3.Error:
        line.ran(parse(""), connection.in_transaction)
        caller.finish()
        raise
    finally:
        if (held or line.waits > waits) and (_is_end(statement) or not connection.in_transaction):
            let_go(connection)
    if committed and kind != ROLLBACK:
        await caller.hear_back()
    caller.finish()
    if fault is not None:
        raise _failure(fault)
    return result


async def _when_free(
    connection: Connection, statement: Statement, send: Callable[[], T], caller: Caller
) -> T:
    line, patient, waited = connection._rp, True, 0.0
    while True:
        line.inside = get_ident()
        try:
            return send()
        except sqlite3.OperationalError as error:
            busy = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
            commits = statement.kind == COMMIT or statement.lower.startswith("release")
            if not (busy and patient and line.timeout) or (not commits and _is_reading(connection)):
                raise
        finally:
            line.inside = None
        if caller.actor is None:
            real_sleep(_REAL_NAP)
            patient = (waited := waited + _REAL_NAP) < line.timeout
            continue
        line.file.waiters[caller] = commits
        line.waits += 1
        line.file.arrivals += not caller.observes
        patient = await caller.wait(None, line.timeout)
        line.file.waiters.pop(caller, None)
        if caller.abandoned:
            caller.finish()


def _is_reading(connection: Connection) -> bool:
    """Does it hold a read lock? SQLite never lets such a connection wait for the write lock."""
    try:
        _RealCursor(connection).execute("PRAGMA main.wal_checkpoint(PASSIVE)").close()
    except sqlite3.OperationalError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_LOCKED
    return False


def _roll_back(connection: Connection) -> None:
    if getattr(connection, "autocommit", None) is not True:
        _Real.rollback(connection)
    elif connection.in_transaction:  # in this mode, `rollback` does nothing
        _RealCursor(connection).execute("ROLLBACK")


def _is_end(statement: Statement) -> bool:
    return statement.kind in (COMMIT, ROLLBACK)


def _autocommits(connection: Connection) -> bool:
    unmanaged = connection.isolation_level is None or getattr(connection, "autocommit", 0) is True
    return unmanaged and not connection.in_transaction


def let_go(connection: Connection) -> None:
    """A read of the observer's that ends within its turn was in nobody's way."""
    file, actor = connection._rp.file, current()
    if file.waiters and actor is not None and not Caller().observes:
        file.released()


def _failure(fault: str) -> sqlite3.OperationalError:
    message, name = _FAILURES[fault]
    error = sqlite3.OperationalError(f"{message} (injected {fault})")
    error.sqlite_errorname, error.sqlite_errorcode = name, getattr(sqlite3, name)
    return error


def run_blocking(connection: Any, sql: str, send: Callable[[], T]) -> T:
    line = connection._rp
    if line.inside == get_ident() or line.closed or not isinstance(sql, str):
        return send()
    if line.thread is not None and line.thread != get_ident():
        raise sqlite3.ProgrammingError(
            "SQLite objects created in a thread can only be used in that same thread."
        )
    return run_now(run(connection, sql, send, Caller()))


def resumable(send: Callable[[Iterator[Any]], T], rows: Iterable[Any]) -> Callable[[], T]:
    """A call of `executemany` that, made again, goes on with the row that found the file busy."""
    left = deque(rows)

    def from_here() -> Iterator[Any]:
        while left:
            yield left[0]
            left.popleft()

    return lambda: send(from_here())


def in_script(connection: Connection, script: str) -> Iterator[str]:
    """The statements that `executescript` would run, with Python's own BEGINs off meanwhile."""
    if getattr(connection, "autocommit", -1) == -1 and connection.in_transaction:
        yield "COMMIT"
    level, pending = connection.isolation_level, ""
    connection.isolation_level = None
    try:
        for piece in script.split(";"):
            if sqlite3.complete_statement(pending := f"{pending}{piece};"):
                yield pending
                pending = ""
        yield pending[:-1]
    finally:
        if level is not None:
            connection.isolation_level = level


def end_schedule(sim: object) -> None:
    """Let go of every lock that the ledger's connections still hold."""
    for connection in [used for used in _used if not used._rp.closed]:
        for cursor in list(connection._rp.cursors):
            with suppress(sqlite3.ProgrammingError):  # it is closed
                _RealCursor.execute(cursor, "")  # resets the query, and leaves the cursor usable
        _roll_back(connection)
        connection._rp.forget_schedule()
        connection._rp.file.waiters.clear()
    _used.clear()
    collect_dropped()
