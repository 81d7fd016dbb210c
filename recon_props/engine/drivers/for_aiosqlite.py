"""`aiosqlite` without its thread: the task that asks runs the statement, at a step of its own.

So a fault strikes the operation that asked, and a connection can outlive a schedule.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Generator
from contextlib import AbstractAsyncContextManager, nullcontext
from functools import partial
from typing import Any

from recon_props.engine.actors import current
from recon_props.engine.drivers import guard, sqlite, sqlite_send
from recon_props.engine.drivers.caller import Caller

_TAKE_SQL = {"execute", "executemany", "_execute_insert", "_execute_fetchall"}


class _AtOnce:
    """Stands in for the queue that feeds a connection's thread."""

    def put_nowait(self, job: tuple[asyncio.Future[Any] | None, Callable[[], object]]) -> None:
        future, function = job
        try:
            result = function()
        except Exception as error:
            if future is not None:
                future.set_exception(error)
        else:
            if future is not None:
                future.set_result(result)


def install(core: Any) -> None:
    kind = core.Connection
    start, execute = kind.__await__, kind._execute

    def start_without_thread(connection: Any) -> Generator[Any, None, Any]:
        if current() is None:
            connection._connector = guard.as_now(connection._connector)
            return start(connection)  # type: ignore[no-any-return]
        connection._tx = _AtOnce()
        return connection._connect().__await__()  # type: ignore[no-any-return]

    async def execute_here(connection: Any, function: Any, *args: Any, **kwargs: Any) -> Any:
        inner = connection._connection
        threaded = current() is None and not isinstance(connection._tx, _AtOnce)
        if threaded or inner is None or not connection._running:
            return await execute(connection, function, *args, **kwargs)
        if not isinstance(inner, sqlite.Connection):
            guard.refuse_stranger()
        inner._rp.thread = None
        async with _in_order(connection):
            return await _call(inner, function, args, kwargs)

    kind.__await__, kind._execute = start_without_thread, execute_here


def _in_order(connection: Any) -> AbstractAsyncContextManager[None]:
    """Tasks that share a connection are served in the order in which they asked."""
    if current() is None:
        return nullcontext()
    if "_rp_turns" not in vars(connection):
        connection._rp_turns = asyncio.Lock()
    return connection._rp_turns  # type: ignore[no-any-return]


async def _call(connection: sqlite.Connection, function: Any, args: Any, kwargs: Any) -> Any:
    name = getattr(function, "__name__", "")
    send: Callable[[], Any] = partial(function, *args, **kwargs)
    if name == "executescript" and Caller().races:
        owner = function.__self__
        cursor = owner.cursor() if owner is connection else owner
        for sql in sqlite_send.in_script(connection, args[0]):
            await _call(connection, cursor.execute, (sql,), {})
        return cursor
    if name == "executemany":
        send = sqlite_send.resumable(partial(function, args[0]), args[1])
    if name in _TAKE_SQL and isinstance(args[0], str):
        return await sqlite_send.run(connection, args[0], send, Caller(suspends=True))
    if name in ("commit", "rollback"):
        return await sqlite_send.run(connection, name.upper(), send, Caller(suspends=True))
    return send()
