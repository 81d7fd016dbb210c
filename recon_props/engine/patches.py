"""Swaps the standard library's waiting, time and chance for ours, for as long as a session lasts.

Every stand-in behaves as the original on a thread that is not an actor's.
"""

from __future__ import annotations

import _thread
import logging
import os
import queue
import random
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from recon_props.engine import clock, entropy, locks, threads
from recon_props.engine.actors import current
from recon_props.engine.points import unbroken

_handle = logging.Logger.handle


def _log(logger: logging.Logger, record: logging.LogRecord) -> None:
    """Handlers hold real locks while they call the user's `__str__`."""
    actor = current()
    if actor is None:
        _handle(logger, record)
    elif not actor.sim.aborting:
        with unbroken():
            _handle(logger, record)


_PATCHES: list[tuple[Any, str, Any]] = [
    (threading, "Lock", locks.Lock),
    (threading, "RLock", locks.RLock),
    (threading, "_allocate_lock", locks.Signal),
    (threading.Thread, "start", threads.start),
    (ThreadPoolExecutor, "_adjust_thread_count", threads.adjust_thread_count),
    (queue, "SimpleQueue", threads.SimpleQueue),
    # Like the builtins that they replace, these must not bind when a class holds them.
    (time, "sleep", staticmethod(clock.sleep)),
    *((time, name, staticmethod(counter)) for name, counter in clock.COUNTERS.items()),
    (os, "urandom", staticmethod(entropy.urandom)),
    (random, "_urandom", staticmethod(entropy.urandom)),
    (threading, "_time", staticmethod(clock.COUNTERS["monotonic"])),
    (queue, "time", staticmethod(clock.COUNTERS["monotonic"])),
    (random.Random, "seed", entropy.seed),
    (logging.Logger, "handle", _log),
]

#: The stand-in for each original, by its `id`, for code that imported the name before us.
STAND_INS: dict[int, Any] = {id(getattr(owner, name)): new for owner, name, new in _PATCHES}
STAND_INS[id(_thread.allocate_lock)] = STAND_INS[id(threading.Lock)] = locks.Lock
_ORIGINALS: list[object] = []


def stand_in(owner: Any, name: str, value: object) -> None:
    """Replace a function for good, also in those of the user's modules that imported its name."""
    _ORIGINALS.append(original := getattr(owner, name))  # else its id could be used again
    STAND_INS[id(original)] = value
    setattr(owner, name, value)


@contextmanager
def replaced(owner: Any, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


@contextmanager
def patched() -> Iterator[None]:
    with ExitStack() as stack:
        stack.enter_context(clock.process_clock())
        stack.callback(random.setstate, random.getstate())
        for owner, name, value in _PATCHES:
            stack.enter_context(replaced(owner, name, value))
        yield
