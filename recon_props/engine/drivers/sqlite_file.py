"""One SQLite file: who has it open, who waits for it, and how it is put back."""

from __future__ import annotations

import gc
import os
import sqlite3
from _sqlite3 import connect
from contextlib import closing
from weakref import WeakSet

from recon_props.engine.drivers import files
from recon_props.engine.drivers.caller import Caller

#: Waiters that a release wakes. More would only find the file busy again, and one would be fair.
_WOKEN = 2
#: Connections that may be left to the garbage collector, each with a file descriptor.
_DROPPED = 300


class SqliteFile:
    def __init__(self, path: str) -> None:
        self.path = path
        self.connections: WeakSet[sqlite3.Connection] = WeakSet()
        #: In order of arrival, each with whether it waits for readers to leave.
        self.waiters: dict[Caller, bool] = {}
        #: How many have come to wait, ever.
        self.arrivals = 0
        self._first: sqlite3.Connection | None = None
        self.folder = files.folder_of(path)
        if self.folder is not None:
            self.folder.databases[path] = self
            if not self.folder.building and self.folder.first_bytes(path):
                self.remember()  # it was copied there at import, and is opened only now

    def released(self) -> None:
        """A connection may have let go of a lock."""
        rivals = 0
        for waiter, commits in list(self.waiters.items()):
            rivals += not (commits or waiter.observes)
            if commits or waiter.observes or rivals <= _WOKEN:
                del self.waiters[waiter]
                waiter.wake()

    def remember(self) -> None:
        self._first = None
        if os.path.exists(self.path):
            self._first = connect(":memory:", check_same_thread=False)
            with closing(connect(self.path)) as file:
                file.backup(self._first)

    def restore(self) -> bool:
        """Copy through SQLite, so that connections that stay open learn of it."""
        if self._first is None and not self.connections:
            return False
        with closing(connect(self.path, timeout=0)) as file:
            file.execute("PRAGMA synchronous = OFF")
            (self._first or connect(":memory:")).backup(file, progress=_never_wait)
        return True


def _never_wait(status: int, remaining: int, total: int) -> None:
    if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
        raise sqlite3.OperationalError("database is locked")


FILES: dict[str, SqliteFile] = {}


def collect_dropped() -> None:
    """A connection refers to itself, so one that nobody closes stays open until then."""
    if sum(len(file.connections) for file in FILES.values()) > _DROPPED:
        gc.collect()


def file_at(path: str) -> SqliteFile:
    if path not in FILES:
        FILES[path] = SqliteFile(path)
    return FILES[path]
