"""Refuses a ledger that reaches for a database file or a server that is not the sandbox's."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import Context, ContextVar
from functools import partial
from types import FrameType
from typing import NoReturn, TypeVar

from recon_props.engine.actors import current
from recon_props.engine.instrument import DATABASE_PACKAGES, importing
from recon_props.engine.sites import short_path, user_frame
from recon_props.errors import CannotRun

T = TypeVar("T")

_on_behalf = ContextVar("on_behalf_of_the_ledger", default=False)
#: One item for each block of `standing` that is open.
_blocks: list[None] = []
#: A refusal at import, kept in case the ledger swallowed it.
_refused: list[CannotRun] = []
#: Database files that the ledger itself brought into being.
_made: dict[str, None] = {}
#: The socket addresses of the sandbox's own server.
SERVERS: list[object] = []


@contextmanager
def standing() -> Iterator[bool]:
    """Says whether this block is the outermost."""
    _blocks.append(None)
    try:
        yield len(_blocks) == 1
    finally:
        _blocks.pop()
        if not _blocks:
            _refused.clear()


def is_ledger() -> bool:
    """Is the running code the ledger's, in a schedule or at its import?"""
    if current() is not None or _on_behalf.get():
        return True
    return bool(_blocks) and importing(sys._getframe())


def as_now(function: Callable[[], T]) -> Callable[[], T]:
    """`function`, guarded on whatever thread it runs if the running code is guarded."""
    context = Context()
    context.run(_on_behalf.set, is_ledger())
    return partial(context.run, function)


def earlier_refusal() -> CannotRun | None:
    return _refused[0] if _refused else None


def admit_file(path: str) -> None:
    """The ledger is about to open a database file outside the sandbox."""
    if path not in _made and os.path.isfile(path) and os.path.getsize(path):
        refuse_file(path)
    _made[path] = None


def strays() -> list[str]:
    """The database files that the ledger has made outside the sandbox, oldest first."""
    return list(filter(os.path.isfile, _made))


def refuse_file(path: str) -> NoReturn:
    _refuse(
        f"the ledger opens {path}, a database that was there before, and that a run would change.\n"
        f'Give it sandbox.path("{os.path.basename(path)}"). To start from that file\'s contents, '
        "copy it there when the adapter is imported."
    )


def refuse_stranger() -> NoReturn:
    _refuse(
        "the ledger uses a connection, opened at import, to a database that is not the sandbox's.\n"
        'Give it sandbox.path("ledger.db").'
    )


def refuse_server(address: str) -> NoReturn:
    _refuse(
        f"the ledger connects to {address}, a server that is not the sandbox's.\n"
        "For PostgreSQL, give it sandbox.postgres_url(). Replace any other server, in the adapter, "
        "with a stand-in that answers at once."
    )


def _refuse(message: str) -> NoReturn:
    frame = user_frame(sys._getframe()) or _outside_libraries(sys._getframe())
    where = f"{short_path(frame.f_code.co_filename)}:{frame.f_lineno}: " if frame else ""
    error = CannotRun(where + message)
    if (actor := current()) is not None:
        actor.sim.halt(error)
    if _blocks:
        _refused.append(error)
    raise error


def _outside_libraries(frame: FrameType | None) -> FrameType | None:
    """At import nothing is instrumented yet, so the user's line is known by what it is not."""
    libraries = DATABASE_PACKAGES | sys.stdlib_module_names | {"recon_props"}
    while frame and str(frame.f_globals.get("__name__")).partition(".")[0] in libraries:
        frame = frame.f_back
    return frame
