"""Puts us between libpq and the server, for both psycopgs, by swapping the socket under it."""

from __future__ import annotations

import os
import socket
import tempfile
import weakref
from _thread import start_new_thread
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from recon_props.engine.actors import current
from recon_props.engine.drivers.caller import Caller, outside
from recon_props.engine.drivers.postgres import waits
from recon_props.engine.drivers.postgres.database import Database
from recon_props.engine.drivers.postgres.link import Link
from recon_props.engine.drivers.postgres.sessions import closed
from recon_props.engine.drivers.postgres.wire import (
    FAILED,
    IDLE,
    IN_TRANSACTION,
    Backend,
    error_message,
)
from recon_props.errors import CannotRun

#: We read what passes, so it must not be encrypted.
IN_THE_CLEAR = {"sslmode": "disable", "gssencmode": "disable"}
_STATUS = {2: IN_TRANSACTION, 3: FAILED}
_STARTUP_BYTES = 10_000


class Splice:
    """Our end of a driver's socket, and the link that answers it."""

    def __init__(self, connection: Any, near: socket.socket, link: Link) -> None:
        near.setblocking(False)
        self.near = near
        self.link = link
        self._unsent = b""
        self.close = weakref.finalize(connection, _close, near, link)
        self.close.atexit = False

    async def relay(self, caller: Caller) -> bool:
        """Answer what the driver has sent. Was there anything to do?"""
        try:
            sent = self.near.recv(1 << 16)
        except BlockingIOError:
            sent = b""
        self.link.requests.pending += sent
        if replies := self._unsent + await self.link.serve(caller):
            self._unsent = replies
            with suppress(BlockingIOError):
                self._unsent = replies[self.near.send(replies) :]
        return bool(sent or replies)

    def undo(self, descriptor: int) -> None:
        """Let the driver talk to the server itself again."""
        link = self.link
        self.close.detach()
        os.dup2(link.backend.socket.fileno(), descriptor, inheritable=False)
        del waits.LINKS[link.backend.pid]
        link.database.spares.give_back(link.backend, sound=False)
        self.near.close()


def _close(near: socket.socket, link: Link) -> None:
    near.close()
    closed(link)


def splice(connection: Any, descriptor: int, database: Database) -> Splice:
    """For a connection that was opened outside a schedule, and so to the server itself."""
    status = _STATUS.get(connection.info.transaction_status, IDLE)
    backend = Backend(socket.socket(fileno=os.dup(descriptor)), connection.info.backend_pid, status)
    near, far = socket.socketpair()
    with far:
        far.setblocking(False)
        os.dup2(far.fileno(), descriptor, inheritable=False)
    return Splice(connection, near, Link(database, backend))


class Door:
    """A socket at which a driver is greeted as by the server, with a spare session behind it."""

    def __init__(self) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="recon-props-", dir="/tmp")
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(f"{self._folder.name}/.s.PGSQL.1")
        self._listener.listen()
        self._database: Database | None = None
        self._entered: tuple[socket.socket, Backend] | Exception | None = None
        start_new_thread(self._greet, ())  # libpq connects without coming up for air

    @contextmanager
    def open_to(self, database: Database) -> Iterator[dict[str, str]]:
        """Gives the options that lead a driver here. The block must connect, and not pause."""
        self._database, self._entered = database, None
        try:
            with outside():
                yield {"host": self._folder.name, "hostaddr": "", "port": "1", **IN_THE_CLEAR}
        except Exception:
            if isinstance(self._entered, CannotRun) and (actor := current()) is not None:
                actor.sim.halt(self._entered)
            raise

    def admit(self, connection: Any) -> Splice:
        assert self._database is not None and isinstance(self._entered, tuple)
        (near, backend), self._entered = self._entered, None
        return Splice(connection, near, Link(self._database, backend))

    def _greet(self) -> None:
        while True:
            near = self._listener.accept()[0]
            try:
                startup = near.recv(_STARTUP_BYTES)
                if startup[4:6] != b"\0\3" or self._database is None:
                    raise ConnectionError("not a start-up message")  # as when a driver cancels
                backend = self._database.spares.take(startup[8:])
                self._entered = near, backend
                near.sendall(backend.greeting)
            except Exception as error:
                self._entered = error
                with near, suppress(OSError):
                    near.sendall(error_message(getattr(error, "code", "08004"), str(error)))


@cache
def door() -> Door:
    with outside():
        return Door()
