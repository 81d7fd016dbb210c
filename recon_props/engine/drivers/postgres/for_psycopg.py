"""psycopg 3, sync and async: wherever it would wait for its socket, we answer it."""

from __future__ import annotations

import weakref
from collections.abc import Generator
from functools import partial
from typing import Any

from recon_props.engine import locks
from recon_props.engine.actors import current
from recon_props.engine.aside import run_now
from recon_props.engine.drivers import guard
from recon_props.engine.drivers.caller import Caller
from recon_props.engine.drivers.postgres import database, libpq
from recon_props.engine.drivers.postgres.libpq import Splice
from recon_props.engine.drivers.postgres.sessions import DIRECT
from recon_props.engine.patches import stand_in
from recon_props.engine.sites import calling_site
from recon_props.errors import CannotRun

#: Times in a row that the driver may wait with nothing sent, before we know that nothing will come.
_IDLE_ROUNDS = 100
_OWN_OPTIONS = ("autocommit", "prepare_threshold", "context", "row_factory", "cursor_factory")


def install(psycopg: Any) -> None:
    sync, tasked = psycopg.Connection, psycopg.AsyncConnection
    connect, connect_async = sync.connect.__func__, tasked.connect.__func__
    wait, wait_async, close, close_async = sync.wait, tasked.wait, sync.close, tasked.close

    def target(conninfo: str, options: dict[str, Any]) -> database.Database | None:
        given = {name: value for name, value in options.items() if name not in _OWN_OPTIONS}
        return database.target(psycopg.conninfo.conninfo_to_dict(conninfo, **given))

    def connect_sync(kind: type, /, conninfo: str = "", **options: Any) -> Any:
        if (ours := target(conninfo, options)) is None:
            return connect(kind, conninfo, **options)
        if current() is None:
            connection = _direct(connect(kind, conninfo, **options | libpq.IN_THE_CLEAR), ours)
        else:
            with libpq.door().open_to(ours) as here:
                connection = connect(kind, conninfo, **options | here)
            _keep(connection, libpq.door().admit(connection))
        connection.lock = locks.Lock()  # it is held across the point before each statement
        return connection

    async def connect_task(kind: Any, /, conninfo: str = "", **options: Any) -> Any:
        if (ours := target(conninfo, options)) is None:
            return await connect_async(kind, conninfo, **options)
        if current() is None:
            return _direct(
                await connect_async(kind, conninfo, **options | libpq.IN_THE_CLEAR), ours
            )
        own = {name: options.pop(name) for name in _OWN_OPTIONS if name in options}
        with libpq.door().open_to(ours) as here:  # no loop is needed for so short a wait
            opened = connect(sync, conninfo, **options | here)
        connection = kind(vars(opened).pop("pgconn"))
        connection._autocommit = bool(own.pop("autocommit", False))
        if context := own.pop("context", None):
            connection._adapters = psycopg.adapt.AdaptersMap(context.adapters)
        for name, value in own.items():
            if value is not None or name == "prepare_threshold":
                setattr(connection, name, value)
        _keep(connection, libpq.door().admit(connection))
        return connection

    def wait_sync(connection: Any, steps: Any, *args: Any, **kwargs: Any) -> Any:
        if (splice := _splice_of(connection)) is None:
            return wait(connection, steps, *args, **kwargs)
        return run_now(_drive(steps, splice, Caller()))

    async def wait_task(connection: Any, steps: Any, *args: Any, **kwargs: Any) -> Any:
        if (splice := _splice_of(connection)) is None:
            return await wait_async(connection, steps, *args, **kwargs)
        return await _drive(steps, splice, Caller(suspends=True))

    def close_sync(connection: Any) -> None:
        close(connection)
        _after_close(connection)

    async def close_task(connection: Any) -> None:
        await close_async(connection)
        _after_close(connection)

    sync.connect, tasked.connect = classmethod(connect_sync), classmethod(connect_task)
    sync.wait, tasked.wait, sync.close, tasked.close = wait_sync, wait_task, close_sync, close_task
    stand_in(psycopg, "connect", sync.connect)


def _direct(connection: Any, ours: database.Database) -> Any:
    DIRECT[connection] = ours, _roll_back
    return connection


def _keep(connection: Any, splice: Splice) -> Splice:
    connection._rp_splice = splice
    splice.link.roll_back = partial(_roll_back_if_alive, weakref.ref(connection))
    return splice


def _splice_of(connection: Any) -> Splice | None:
    splice: Splice | None = vars(connection).get("_rp_splice")
    if connection.closed or (splice is None and current() is None):
        return None
    if splice is None:
        if connection not in DIRECT:
            info = connection.info
            guard.refuse_server(f"{info.host}:{info.port}/{info.dbname}")
        ours = DIRECT.pop(connection)[0]
        splice = _keep(connection, libpq.splice(connection, connection.pgconn.socket, ours))
    return splice


def _after_close(connection: Any) -> None:
    if connection.closed and (splice := vars(connection).get("_rp_splice")):
        splice.close()


async def _drive(steps: Generator[int, int, Any], splice: Splice, caller: Caller) -> Any:
    idle = 0
    try:
        wanted = next(steps)
        while idle < _IDLE_ROUNDS:
            idle = 0 if await splice.relay(caller) else idle + 1
            wanted = steps.send(wanted)  # whatever it waits for is ready
    except StopIteration as stop:
        return stop.value
    finally:
        caller.finish()
    raise CannotRun(
        f"{calling_site('').where}: this waits for a notification, where the simulator cannot "
        "see.\nIn the adapter, replace it with a stand-in that answers at once."
    )


def _roll_back_if_alive(reference: weakref.ref[Any]) -> None:
    if (connection := reference()) is not None and not connection.closed:
        _roll_back(connection)


def _roll_back(connection: Any) -> None:
    connection._num_transactions = 0
    if (splice := vars(connection).get("_rp_splice")) is None:
        connection.pgconn.exec_(b"ROLLBACK")
    else:
        run_now(_drive(connection._exec_command(b"ROLLBACK"), splice, Caller()))
