"""`sqlite3` under the scheduler: connections and cursors whose statements pass through us."""

from __future__ import annotations

import os
import sqlite3
from _sqlite3 import connect as _connect
from _thread import get_ident
from collections import deque
from collections.abc import Iterable
from functools import cache, lru_cache, partial
from typing import Any, Self, TypeVar
from urllib.parse import parse_qs, unquote, urlsplit

from recon_props.engine.actors import current
from recon_props.engine.drivers import files, guard
from recon_props.engine.drivers.caller import Caller, outside
from recon_props.engine.drivers.registry import AT_END, VETS
from recon_props.engine.drivers.sqlite_file import SqliteFile, file_at
from recon_props.engine.drivers.sqlite_send import (
    Line,
    end_schedule,
    in_script,
    let_go,
    resumable,
    run_blocking,
)
from recon_props.engine.drivers.statements import (
    parse,
)
from recon_props.engine.patches import stand_in

T = TypeVar("T")

_PARAMETERS = ("timeout", "detect_types", "isolation_level", "check_same_thread", "factory")
_PARAMETERS_AFTER = ("cached_statements", "uri")
_Real, _RealCursor = sqlite3.Connection, sqlite3.Cursor


class Cursor(sqlite3.Cursor):
    #: A write that returns rows commits only when the last is read, so we read them at once.
    _rows: deque[Any] | None = None
    #: While a query may hold its read lock: how many had come to wait for the file before it.
    _arrivals: int | None = None

    def execute(self, sql: str, /, *args: Any, **kwargs: Any) -> Self:
        return run_blocking(self.connection, sql, partial(self._execute, sql, args, kwargs))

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
        return run_blocking(
            self.connection, sql, resumable(partial(super().executemany, sql), rows)
        )

    def executescript(self, script: str, /) -> Self:
        connection: Any = self.connection
        if not Caller().races:
            run_blocking(connection, "CREATE", partial(super().executescript, script))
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
            let_go(connection)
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

    def execute(self, sql: str, /, *args: Any) -> Cursor:
        return _Real.cursor(self, Cursor).execute(sql, *args)

    def executemany(self, sql: str, rows: Iterable[Any], /) -> Cursor:
        return _Real.cursor(self, Cursor).executemany(sql, rows)

    def executescript(self, script: str, /) -> Cursor:
        return _Real.cursor(self, Cursor).executescript(script)

    def commit(self) -> None:
        run_blocking(self, "COMMIT", super().commit)

    def rollback(self) -> None:
        run_blocking(self, "ROLLBACK", super().rollback)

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
        if held:
            let_go(self)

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
            return _connect(database, *args, **kwargs)  # type: ignore[no-any-return]
        guard.admit_file(path)
    if not isinstance(factory, type):
        return _connect(database, *args, **kwargs)  # type: ignore[no-any-return]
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
    return "" if database in ("", ":memory:") else _real_path(os.path.abspath(database))


_real_path = lru_cache(maxsize=256)(os.path.realpath)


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


def install(module: Any) -> None:
    stand_in(module, "connect", connect)
    stand_in(module.dbapi2, "connect", connect)
    AT_END.append(end_schedule)
    VETS[_Real] = vet
