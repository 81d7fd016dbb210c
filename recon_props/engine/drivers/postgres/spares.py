"""Server sessions that are lent to one connection after another: starting one costs a schedule."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import replace

from recon_props.engine.drivers.postgres.login import Address, log_in, startup_options
from recon_props.engine.drivers.postgres.wire import IDLE, Backend, ServerError
from recon_props.errors import CannotRun

#: Sessions that a run may have on a server that it shares. For more, runs take turns.
FAIR_SHARE = 10
_TURN = "(hashtext('recon-props: many connections'))"
_TOO_MANY = "53300"


class Spares:
    """`shared` names a database that all the runs on a given server can reach."""

    def __init__(self, address: Address, shared: str | None) -> None:
        self._address = address
        self._shared = shared
        self._idle: dict[bytes, list[Backend]] = defaultdict(list)
        self._open = 0
        self._turn: Backend | None = None

    def take(self, startup: bytes) -> Backend:
        """A session as new, for a client whose start-up message has these options."""
        if idle := self._idle[startup]:
            idle[-1].whole_reply()  # to DISCARD ALL
            return idle.pop()
        if self._shared is not None and self._open >= FAIR_SHARE and self._turn is None:
            self._turn = log_in(replace(self._address, database=self._shared))
            self._turn.query(f"SELECT pg_advisory_lock{_TURN}")
        try:
            backend = log_in(self._address, startup_options(startup))
        except ServerError as error:
            if error.code != _TOO_MANY:
                raise
            raise CannotRun(
                f"PostgreSQL has no connection left after the ledger's first {self._open}.\n"
                "Lower max-concurrency, raise the server's max_connections, or close in the "
                "adapter's close() what it opens."
            ) from None
        backend.startup = startup
        self._open += 1
        return backend

    def give_back(self, backend: Backend, sound: bool) -> None:
        if not (sound and backend.startup and backend.status == IDLE):
            return self._close(backend)
        backend.begin_command("DISCARD ALL")
        self._idle[backend.startup].append(backend)

    def _close(self, backend: Backend) -> None:
        self._open -= bool(backend.startup)
        backend.socket.close()

    @property
    def has_turn(self) -> bool:
        return self._turn is not None

    def end_turn(self) -> None:
        for idle in self._idle.values():
            while idle and self._open > FAIR_SHARE:
                self._close(idle.pop())
        if self._turn is not None:
            self._turn.socket.close()
            self._turn = None
