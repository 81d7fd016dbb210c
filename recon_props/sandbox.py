"""What an adapter may ask of the simulator: a clock, and storage that is safe to break."""

import os
import sys
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TypeVar, cast

from recon_props.engine import clock
from recon_props.engine import store as _store
from recon_props.engine.actors import current
from recon_props.engine.drivers import files, hooks
from recon_props.engine.instrument import importing

__all__ = ["now", "path", "postgres_url", "store"]

T = TypeVar("T")


def now() -> datetime:
    """The authoritative time, in UTC. Outside a schedule it is the real time."""
    return clock.injected_now()


def path(name: str | os.PathLike[str]) -> Path:
    """A private file or folder, put back before each schedule as the adapter's import left it."""
    hooks.install()
    return files.path(name, _at_import())


def postgres_url(name: str = "") -> str:
    """A private PostgreSQL database, put back before each schedule as the import left it.

    Each `name` is a database of its own.
    """
    from recon_props.engine.drivers.postgres import database

    hooks.install()
    return database.url(name, _at_import())


def _at_import() -> bool:
    asking = sys._getframe(2)
    return current() is None and (asking.f_code.co_name == "<module>" or importing(asking))


def store(target: T, writes: Iterable[str], dropped: object = _store.NEVER_DROPS) -> T:
    """`target`, with faults striking the methods named in `writes`.

    Give `dropped`, the value that such a method returns when it did nothing, to have writes
    dropped as well.
    """
    return cast(T, _store.wrap(target, writes, dropped))
