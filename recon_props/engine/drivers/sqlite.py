"""`sqlite3` under the scheduler: SQLite says that a file is busy, and we do the waiting."""

from __future__ import annotations

import os
import re
import sqlite3
from _sqlite3 import connect as _connect
from _thread import get_ident
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from typing import Any, Self, TypeVar
from urllib.parse import parse_qs, unquote, urlsplit
from weakref import WeakSet

from recon_props.engine import faults
from recon_props.engine.actors import current
from recon_props.engine.aside import run_now
from recon_props.engine.clock import real_sleep
from recon_props.engine.drivers import files, guard
from recon_props.engine.drivers.caller import Caller, Holder, outside
from recon_props.engine.drivers.registry import AT_END, VETS
from recon_props.engine.drivers.sqlite_file import SqliteFile, collect_dropped, file_at
from recon_props.engine.drivers.statements import (
    BEGIN,
    COMMIT,
    ROLLBACK,
    SETTING,
    Statement,
    parse,
)
from recon_props.engine.patches import stand_in

T = TypeVar("T")

_PARAMETERS = ("timeout", "detect_types", "isolation_level", "check_same_thread", "factory")
_PARAMETERS_AFTER = ("cached_statements", "uri")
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
            _Real.rollback(connection)
        if fault in (faults.WRITE_ERROR, faults.COMMIT_LOST):
            raise _failure(fault)
        result = await _when_free(connection, statement, send, caller)
        if kind == SETTING and (timeout := _BUSY_TIMEOUT.search(sql)):
            line.timeout = int(timeout[1]) / 1000
            _Real.execute(connection, "PRAGMA busy_timeout = 0")
        committed = line.ran(statement, connection.in_transaction)
    except sqlite3.Error:
        line.ran(parse(""), connection.in_transaction)
        caller.finish()
        raise
    finally:
        if (held or line.waits > waits) and (_is_end(statement) or not connection.in_transaction):
            _let_go(connection)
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
        _Real.execute(connection, "PRAGMA main.wal_checkpoint(PASSIVE)").close()
    except sqlite3.OperationalError as error:
        return error.sqlite_errorcode == sqlite3.SQLITE_LOCKED
    return False


def _is_end(statement: Statement) -> bool:
    return statement.kind in (COMMIT, ROLLBACK)


def _autocommits(connection: Connection) -> bool:
    unmanaged = connection.isolation_level is None or getattr(connection, "autocommit", 0) is True
    return unmanaged and not connection.in_transaction


def _let_go(connection: Connection) -> None:
    """A read of the observer's that ends within its turn was in nobody's way."""
    file, actor = connection._rp.file, current()
    if file.waiters and actor is not None and not Caller().observes:
        file.released()


def _failure(fault: str) -> sqlite3.OperationalError:
    message, name = _FAILURES[fault]
    error = sqlite3.OperationalError(f"{message} (injected {fault})")
    error.sqlite_errorname, error.sqlite_errorcode = name, getattr(sqlite3, name)
    return error


def _run_now(connection: Any, sql: str, send: Callable[[], T]) -> T:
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


class Cursor(sqlite3.Cursor):
    #: A write that returns rows commits only when the last is read, so we read them at once.
    _rows: deque[Any] | None = None
    #: While a query may hold its read lock: how many had come to wait for the file before it.
    _arrivals: int | None = None

    def execute(self, sql: str, /, *args: Any, **kwargs: Any) -> Self:  # type: ignore[override]
        return _run_now(self.connection, sql, partial(self._execute, sql, args, kwargs))

    def _execute(self, sql: str, args: Any, kwargs: Any) -> Self:
        self._rows = None
        super().execute(sql, *args, **kwargs)
        if self.description is not None:
            if (statement := parse(sql)).writes and not statement.calls:
                self._rows = deque(super().fetchall())
            else:
                line: Line = self.connection._rp  # type: ignore[attr-defined]
                line.cursors.add(self)
                self._arrivals = line.file.arrivals
        return self

    def executemany(self, sql: str, rows: Iterable[Any], /) -> Self:
        self._rows = None
        return _run_now(self.connection, sql, resumable(partial(super().executemany, sql), rows))

    def executescript(self, script: str, /) -> Self:
        connection: Any = self.connection
        if not Caller().races:
            _run_now(connection, "CREATE", partial(super().executescript, script))
            return self
        for sql in in_script(connection, script):
            self.execute(sql).fetchall()
        return self

    def fetchone(self) -> Any:
        if self._rows is not None:
            return self._rows.popleft() if self._rows else None
        return self._fetched(super().fetchone())

    def fetchmany(self, size: int | None = None) -> list[Any]:
        size = self.arraysize if size is None else size
        if self._rows is not None:
            return [self._rows.popleft() for _ in range(min(size, len(self._rows)))]
        return self._fetched(super().fetchmany(size))

    def fetchall(self) -> list[Any]:
        if self._rows is not None:
            return self.fetchmany(len(self._rows))
        rows, self._arrivals = self._fetched(super().fetchall()), None
        return rows

    def __next__(self) -> Any:
        if self._rows is None:
            return self._fetched(super().__next__())
        if not self._rows:
            raise StopIteration
        return self._rows.popleft()

    def close(self) -> None:
        super().close()
        self._fetched(None)
        self._arrivals = None

    def __del__(self) -> None:
        self._fetched(None)

    def _fetched(self, rows: T) -> T:
        """A query holds a read lock until its last row is read, or its cursor is gone."""
        connection: Any = self.connection
        if self._arrivals is not None and self._arrivals != connection._rp.file.arrivals:
            _let_go(connection)
        return rows


class Connection(sqlite3.Connection):
    _rp: Line

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._rp = _opening.pop(get_ident())
        self._rp.file.connections.add(self)
        # What the database draws is seeded too, as it may decide the order of rows.
        self.create_function("randomblob", 1, lambda size: os.urandom(max(1, int(size))))
        self.create_function("random", 0, lambda: int.from_bytes(os.urandom(8), signed=True))

    def cursor(self, factory: Any = _RealCursor) -> Any:
        return super().cursor(_mixed(Cursor, factory) if isinstance(factory, type) else factory)

    def execute(self, sql: str, /, *args: Any) -> Cursor:  # type: ignore[override]
        return _Real.cursor(self, Cursor).execute(sql, *args)

    def executemany(self, sql: str, rows: Iterable[Any], /) -> Cursor:
        return _Real.cursor(self, Cursor).executemany(sql, rows)

    def executescript(self, script: str, /) -> Cursor:
        return _Real.cursor(self, Cursor).executescript(script)

    def commit(self) -> None:
        _run_now(self, "COMMIT", super().commit)

    def rollback(self) -> None:
        _run_now(self, "ROLLBACK", super().rollback)

    def __exit__(self, kind: object, *_: object) -> Any:
        try:
            (Connection.commit if kind is None else Connection.rollback)(self)
        except sqlite3.Error:
            Connection.rollback(self)
            raise
        return False

    def close(self) -> None:
        line = self._rp
        if line.closed:
            return
        line.closed = True
        held = self.in_transaction or any(c._arrivals is not None for c in line.cursors)
        super().close()
        line.file.connections.discard(self)
        _used.discard(self)
        if held:
            _let_go(self)

    def __del__(self) -> None:
        if "_rp" in vars(self) and Connection is not None:  # it is None as the interpreter exits
            Connection.close(self)


#: What `connect` hands to the constructor, past that of the user's subclass.
_opening: dict[int, Line] = {}


@cache
def _mixed(first: type, second: type) -> Any:
    if issubclass(first, second) or issubclass(second, first):
        return first if issubclass(first, second) else second
    return type(second.__name__, (first, second), {})


def connect(database: Any, *args: Any, **kwargs: Any) -> sqlite3.Connection:
    given = dict(zip(_PARAMETERS + _PARAMETERS_AFTER, args, strict=False)) | kwargs
    path = _path(os.fsdecode(database), given.get("uri", False))
    factory = given.get("factory", _Real)
    if not files.folder_of(path):
        if not guard.is_ledger():
            return _connect(database, *args, **kwargs)
        guard.admit_file(path)
    if not isinstance(factory, type):
        return _connect(database, *args, **kwargs)
    file = file_at(path) if path else SqliteFile(path)
    thread = get_ident() if given.get("check_same_thread", True) else None
    _opening[get_ident()] = Line(file, given.get("timeout", 5.0), thread)
    given.update(timeout=0, check_same_thread=False, factory=_mixed(factory, Connection))
    return _connect(database, **given)  # type: ignore[no-any-return]


def _path(database: str, uri: bool) -> str:
    """Empty for a database that has no file."""
    if uri and database.startswith("file:"):
        parts = urlsplit(database)
        in_memory = "memory" in parse_qs(parts.query).get("mode", ())
        database = "" if in_memory else unquote(parts.path)
    return "" if database in ("", ":memory:") else os.path.realpath(database)


def vet(connection: sqlite3.Connection) -> None:
    if isinstance(connection, Connection):
        return
    try:
        with outside():
            found = _RealCursor(connection)
            found.row_factory = None
            path = os.fsdecode(found.execute("PRAGMA database_list").fetchone()[2])
    except sqlite3.ProgrammingError:
        return  # closed, or of no use to any other thread

    def authorize(*_: object) -> int:
        return sqlite3.SQLITE_OK if current() is None else guard.refuse_file(path)

    if files.folder_of(path):
        file_at(path)  # it must be put back through SQLite, or this connection would not notice
    elif path:
        connection.set_authorizer(authorize)


def end_schedule(sim: object) -> None:
    """Let go of every lock that the ledger's connections still hold."""
    for connection in list(_used):
        for cursor in list(connection._rp.cursors):
            try:
                _RealCursor.execute(cursor, "")  # resets the query, and leaves the cursor usable
            except sqlite3.ProgrammingError:
                continue
        if connection.in_transaction:
            _Real.rollback(connection)
        connection._rp.forget_schedule()
        connection._rp.file.waiters.clear()
    _used.clear()
    collect_dropped()


def install(module: Any) -> None:
    stand_in(module, "connect", connect)
    stand_in(module.dbapi2, "connect", connect)
    AT_END.append(end_schedule)
    VETS[_Real] = vet
