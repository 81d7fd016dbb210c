"""asyncpg: its protocol writes to a transport of ours, and the asking task fetches the answer."""

from __future__ import annotations

import asyncio
import types
import weakref
from collections.abc import Callable, Coroutine, Generator, Iterable
from functools import cache
from typing import Any

from recon_props.engine.actors import current
from recon_props.engine.drivers.caller import Caller, outside
from recon_props.engine.drivers.postgres import database, sessions
from recon_props.engine.drivers.postgres.link import Link
from recon_props.errors import CannotRun

_ASKING = (
    *("prepare", "bind_execute", "bind_execute_many", "bind", "execute", "close_portal"),
    *("query", "copy_out", "copy_in", "close_statement", "close"),
)


class _Transport(asyncio.Transport):
    def __init__(self, protocol: Any) -> None:
        super().__init__()
        self._protocol = weakref.ref(protocol)
        self.link: Link | None = None
        self.startup = b""
        self._close: Callable[[], object] | None = None

    def attach(self, link: Link) -> None:
        self.link = link
        self._close = finalizer = weakref.finalize(self, sessions.closed, link)
        finalizer.atexit = False

    def write(self, data: Any) -> None:
        if self.link is None:
            self.startup += bytes(data)
        else:
            self.link.requests.pending += bytes(data)

    def writelines(self, parts: Iterable[Any]) -> None:
        self.write(b"".join(parts))

    def close(self) -> None:
        close, self._close = self._close, None
        if close is not None:
            close()
            if (protocol := self._protocol()) is not None:
                protocol.connection_lost(None)

    abort = close

    def is_closing(self) -> bool:
        return self._close is None

    def pause_reading(self) -> None:
        """Nothing is read but what a task asks for."""

    resume_reading = pause_reading


@types.coroutine
def _answered(protocol: Any, asking: Coroutine[Any, Any, Any]) -> Generator[Any, Any, Any]:
    """Run one of the protocol's coroutines; where it would wait for the server, serve it."""
    transport, caller = protocol._rp_transport, Caller(suspends=True)
    link = transport.link
    try:
        awaited = asking.send(None)
        while True:
            if awaited is not None and link.requests.pending:
                awaited.add_done_callback(give_up := lambda _: caller.give_up())  # its own timeout
                while link.requests.pending and not transport.is_closing():
                    replies = yield from link.serve(caller).__await__()
                    if link.requests.terminated:
                        transport.close()
                    elif replies:
                        protocol.data_received(replies)
                awaited.remove_done_callback(give_up)
            try:
                if awaited is not None and awaited.done():
                    awaited._asyncio_future_blocking = False
                    awaited.cancelled() or awaited.exception()  # so that it counts as seen
                    caller.finish()
                else:
                    yield awaited
            except BaseException as error:
                awaited = asking.throw(error)
            else:
                awaited = asking.send(None)
    except StopIteration as stop:
        return stop.value


@cache
def _protocol_class(base: type) -> Any:
    def asking(name: str) -> Callable[..., Any]:
        method = getattr(base, name)

        async def ask(protocol: Any, *args: Any, **kwargs: Any) -> Any:
            return await _answered(protocol, method(protocol, *args, **kwargs))

        return ask

    return type(base.__name__, (base,), {name: asking(name) for name in _ASKING})


def install(connect_utils: Any) -> None:
    connect, cancel = connect_utils._connect_addr, connect_utils._cancel

    async def connect_here(*, addr: Any, loop: Any, params: Any, **given: Any) -> Any:
        host, port = addr.rsplit("/.s.PGSQL.", 1) if isinstance(addr, str) else addr
        ours = database.target({"host": host, "port": port, "dbname": params.database})
        if ours is None or (actor := current()) is None:
            return await connect(addr=addr, loop=loop, params=params, **given)
        connected = loop.create_future()
        kind = _protocol_class(connect_utils.protocol.Protocol)
        protocol = kind(addr, connected, params, given["record_class"], loop)
        transport = protocol._rp_transport = _Transport(protocol)
        protocol.connection_made(transport)
        try:
            with outside():
                backend = ours.spares.take(transport.startup[8:])
        except CannotRun as error:
            actor.sim.halt(error)
        transport.attach(Link(ours, backend))
        protocol.data_received(backend.greeting)
        await connected
        made = given["connection_class"](protocol, transport, loop, addr, given["config"], params)
        protocol.set_connection(made)
        return made

    async def cancel_unless_ours(**given: Any) -> None:
        if current() is None:  # else the task that waited has taken its statement back itself
            await cancel(**given)

    connect_utils._connect_addr, connect_utils._cancel = connect_here, cancel_unless_ours
