"""psycopg2: its callback for green threads is called wherever it would wait, and we answer it."""

from __future__ import annotations

import select
import weakref
from collections.abc import Callable
from functools import cache, partial
from typing import Any

from recon_props.engine import locks
from recon_props.engine.actors import Abort, current
from recon_props.engine.aside import run_now
from recon_props.engine.drivers import guard
from recon_props.engine.drivers.caller import Caller
from recon_props.engine.drivers.postgres import database, libpq
from recon_props.engine.drivers.postgres.libpq import Splice
from recon_props.engine.drivers.postgres.sessions import DIRECT
from recon_props.engine.drivers.registry import AT_EXIT, VETS

_DONE, _READ = 0, 1
_CURSOR_METHODS = ("execute", "executemany", "callproc")


class _Hooks:
    """The callback is one for the whole process, so it is ours only while schedules run."""

    def __init__(self, psycopg2: Any) -> None:
        self.extensions = psycopg2.extensions
        self.real_connect = psycopg2._connect
        self.spliced: weakref.WeakSet[Any] = weakref.WeakSet()
        self._theirs: list[Any] = []

    def connect(self, dsn: str, connection_factory: Any = None, **options: Any) -> Any:
        ours = database.target(self.extensions.parse_dsn(dsn))
        if ours is None or any(options.values()):
            return self.real_connect(dsn, connection_factory=connection_factory, **options)
        kind = _connection_class(self, connection_factory or self.extensions.connection)
        if current() is None:
            connection = kind(self.extensions.make_dsn(dsn, **libpq.IN_THE_CLEAR))
            DIRECT[connection] = ours, kind.rollback
        else:
            with libpq.door().open_to(ours) as here:
                connection = kind(self.extensions.make_dsn(dsn, **here))
            self._keep(connection, libpq.door().admit(connection))
        return connection

    def _keep(self, connection: Any, splice: Splice) -> None:
        if not self._theirs:
            self._theirs.append(self.extensions.get_wait_callback())
            self.extensions.set_wait_callback(self._wait)
        connection._rp_splice = splice
        splice.link.roll_back = partial(_roll_back, weakref.ref(connection))
        self.spliced.add(connection)

    def leave(self) -> None:
        for connection in list(self.spliced):
            if not connection.closed:
                splice = vars(connection).pop("_rp_splice")
                splice.undo(connection.fileno())
                DIRECT[connection] = splice.link.database, type(connection).rollback
        self.spliced.clear()
        if self._theirs:
            self.extensions.set_wait_callback(self._theirs.pop())

    def in_turn(self, connection: Any, method: Callable[[], Any]) -> Any:
        """Threads that share a connection queue on a lock in C, where we could not see them."""
        if current() is None:
            return method()
        if connection in DIRECT and not connection.closed:
            ours = DIRECT.pop(connection)[0]
            self._keep(connection, libpq.splice(connection, connection.fileno(), ours))
        with connection._rp_lock:
            try:
                return method()
            finally:
                if (interruption := vars(connection).pop("_rp_interruption", None)) is not None:
                    raise interruption

    def _wait(self, connection: Any) -> None:
        """Nothing of ours may be raised from here: psycopg2 would close the connection."""
        splice = getattr(connection, "_rp_splice", None)
        caller = Caller()
        try:
            while (state := connection.poll()) != _DONE:
                if splice is not None:
                    run_now(splice.relay(caller))
                else:
                    poll = select.poll()
                    poll.register(connection, select.POLLIN if state == _READ else select.POLLOUT)
                    poll.poll()
        finally:
            if caller.interruption is not None and not isinstance(caller.interruption, Abort):
                connection._rp_interruption = caller.interruption

    def vet(self, connection: Any) -> None:
        if hasattr(connection, "_rp_lock") or connection.closed:
            return
        info, make = connection.info, connection.cursor_factory or self.extensions.cursor
        address = f"{info.host}:{info.port}/{info.dbname}"

        def refusing(*args: Any) -> Any:
            return make(*args) if current() is None else guard.refuse_server(address)

        if getattr(make, "__name__", "") != refusing.__name__:
            connection.cursor_factory = refusing


@cache
def _connection_class(hooks: _Hooks, base: Any) -> Any:
    class Connection(base):  # type: ignore[misc]
        def __init__(self, *args: Any, **kwargs: Any) -> None:
            self._rp_lock = locks.RLock()
            super().__init__(*args, **kwargs)

        def cursor(self, *args: Any, **kwargs: Any) -> Any:
            given = dict(zip(("name", "cursor_factory", "withhold"), args, strict=False)) | kwargs
            # A subclass may choose the cursor's class itself, so we ask it for one first.
            kind = given.get("cursor_factory") or type(super().cursor())
            if isinstance(kind, type):
                given["cursor_factory"] = _cursor_class(hooks, kind)
            return super().cursor(**given)

        def commit(self) -> None:
            hooks.in_turn(self, super().commit)

        def rollback(self) -> None:
            hooks.in_turn(self, super().rollback)

        def close(self) -> None:
            super().close()
            if (splice := self.__dict__.pop("_rp_splice", None)) is not None:
                splice.close()

    return Connection


@cache
def _cursor_class(hooks: _Hooks, base: type) -> type:
    def in_turn(method: Callable[..., Any]) -> Callable[..., Any]:
        return lambda cursor, *args, **kwargs: hooks.in_turn(
            cursor.connection, partial(method, cursor, *args, **kwargs)
        )

    return type(base.__name__, (base,), {n: in_turn(getattr(base, n)) for n in _CURSOR_METHODS})


def _roll_back(reference: weakref.ref[Any]) -> None:
    if (connection := reference()) is not None and not connection.closed:
        if connection.autocommit:
            connection.cursor().execute("ROLLBACK")
        connection.rollback()


def install(psycopg2: Any) -> None:
    hooks = _Hooks(psycopg2)
    psycopg2._connect = hooks.connect
    VETS[hooks.extensions.connection] = hooks.vet
    AT_EXIT.append(hooks.leave)
