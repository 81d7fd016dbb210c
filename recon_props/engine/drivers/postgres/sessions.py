"""What becomes of the ledger's connections when they are closed, and when a schedule ends."""

from __future__ import annotations

import gc
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from weakref import WeakKeyDictionary

from recon_props.engine import threads
from recon_props.engine.actors import current
from recon_props.engine.drivers.postgres import waits
from recon_props.engine.drivers.postgres.database import BEFORE_RESET, DATABASES, Database
from recon_props.engine.drivers.postgres.link import Link
from recon_props.engine.drivers.postgres.spares import FAIR_SHARE
from recon_props.engine.drivers.registry import AT_END
from recon_props.engine.scheduler import Simulation

#: Connections that may be left to the garbage collector before we call it.
_FORGOTTEN = 40
#: libpq's numbers for a transaction that is open, and for one that has failed.
_OPEN = (2, 3)

#: The psycopgs' connections to the sandbox that talk to the server directly, for now; each with
#: its database, and the function that rolls it back.
DIRECT: WeakKeyDictionary[Any, tuple[Database, Callable[[Any], None]]] = WeakKeyDictionary()
_closed: deque[Link] = deque()
_kept = [0]


def closed(link: Link) -> None:
    """A finalizer may run on any thread, and only an actor's may touch a running schedule."""
    _closed.append(link)
    if current() is not None:
        _close_all()


def _close_all() -> None:
    while _closed:
        _closed.popleft().close()


def _end_schedule(sim: Simulation) -> None:
    _end_transactions()
    turns = [database.spares for database in DATABASES.values() if database.spares.has_turn]
    if turns:  # the threads of a crowd may each keep a connection
        threads.retire(sim.pool, keep=FAIR_SHARE // 2)
    if turns or len(waits.LINKS) > _kept[0] + _FORGOTTEN:
        gc.collect()
        _close_all()
        _kept[0] = len(waits.LINKS)
    for spares in turns:
        spares.end_turn()


def _end_transactions() -> None:
    _close_all()
    for link in list(waits.LINKS.values()):
        waits.withdraw(link)
    for link in list(waits.LINKS.values()):
        with suppress(OSError):
            link.end_transaction()
    for connection in list(DIRECT):
        if not connection.closed and connection.info.transaction_status in _OPEN:
            DIRECT[connection][1](connection)


AT_END.append(_end_schedule)
BEFORE_RESET.append(_end_transactions)
