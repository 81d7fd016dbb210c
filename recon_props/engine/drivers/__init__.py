"""Databases under the scheduler: what the rest of the engine asks of the drivers."""

from __future__ import annotations

import socket
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any
from weakref import WeakSet

from recon_props.engine import adopt, threads
from recon_props.engine.actors import Pool
from recon_props.engine.drivers import guard, hooks, registry
from recon_props.engine.drivers.activity import ACTIVITY
from recon_props.engine.drivers.caller import outside
from recon_props.engine.drivers.restorable import PARTS
from recon_props.engine.patches import replaced
from recon_props.engine.scheduler import Simulation
from recon_props.errors import CannotRun

#: The sessions, by their threads, whose ledgers have sent a statement; and the latest session.
_with_database: WeakSet[Pool] = WeakSet()
_latest: list[Pool] = []


@contextmanager
def intercepted() -> Iterator[None]:
    """Connections are ours: around the adapter's import, and around every session."""
    hooks.install()
    with guard.standing() as outermost, ExitStack() as stack:
        if outermost:
            stack.callback(_leave)
            for part in PARTS:  # between runs, anybody may have written to it
                part.touched = True
            for name in ("connect", "connect_ex"):
                guarded = _guarded(getattr(socket.socket, name))
                stack.enter_context(replaced(socket.socket, name, guarded))
        yield


def _leave() -> None:
    for leave in registry.AT_EXIT:
        leave()


def _guarded(connect: Callable[[socket.socket, Any], Any]) -> Callable[[socket.socket, Any], Any]:
    def guarded(sock: socket.socket, address: Any) -> Any:
        place = address[:2] if type(address) is tuple else address
        if guard.is_ledger() and place not in guard.SERVERS:
            guard.refuse_server(":".join(map(str, place)) if type(place) is tuple else str(place))
        return connect(sock, address)

    return guarded


def begin_schedule(sim: Simulation) -> None:
    """On the director's thread, before the ledger is made: put the sandbox back."""
    _latest[:] = [sim.pool]
    sim.cleanups.append(partial(_end_schedule, sim))
    if PARTS or adopt.CONNECTIONS or guard.earlier_refusal():
        try:
            with outside():
                _prepare(sim)
        except CannotRun:
            sim.close()
            raise
    ACTIVITY.reads, ACTIVITY.connected = 0, False


def _prepare(sim: Simulation) -> None:
    if (refusal := guard.earlier_refusal()) is not None:
        raise refusal
    while adopt.CONNECTIONS:
        registry.vet(adopt.CONNECTIONS.pop())
    for part in PARTS:
        part.put_back()


def _end_schedule(sim: Simulation) -> None:
    if not ACTIVITY.reads:
        return
    _with_database.add(sim.pool)
    with outside():
        if adopt.THREAD_LOCALS and ACTIVITY.connected:
            # Else only a thread's first schedule would have the lines that open its connection.
            threads.retire(sim.pool, keep=0)
        for end in registry.AT_END:
            end(sim)


def in_use() -> bool:
    """Has the ledger of the latest schedule been seen to use a database?"""
    return bool(_latest) and _latest[0] in _with_database
