"""What an adapter may ask of the simulator: a clock, and storage that faults can strike."""

from collections.abc import Iterable
from datetime import datetime
from typing import TypeVar, cast

from recon_props.engine import clock
from recon_props.engine import store as _store

__all__ = ["now", "store"]

T = TypeVar("T")


def now() -> datetime:
    """The authoritative time, in UTC. Outside a schedule it is the real time."""
    return clock.injected_now()


def store(target: T, writes: Iterable[str], dropped: object = _store.NEVER_DROPS) -> T:
    """`target`, with faults striking the methods named in `writes`.

    Give `dropped`, the value that such a method returns when it did nothing, to have writes
    dropped as well.
    """
    return cast(T, _store.wrap(target, writes, dropped))
