"""Simulated time. The injected and the process clock lie years apart, so a stamp shows its source.

Both lie in the past, which leaves the present to databases, whose clocks we cannot move.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

from recon_props.engine.actors import current
from recon_props.engine.points import lap, point
from recon_props.engine.sites import calling_site
from recon_props.engine.stalls import outlast

INJECTED_EPOCH = datetime(2011, 6, 15, 12, tzinfo=UTC)
PROCESS_EPOCH = datetime(2021, 6, 15, 12, tzinfo=UTC)
#: The local time zone. Under UTC, code that mixes local time with UTC would look right.
LOCAL_OFFSET = timedelta(hours=5, minutes=45)
_LOCAL_ZONE = "<+0545>-5:45"
_PROCESS_EPOCH_NS = int(PROCESS_EPOCH.timestamp()) * 10**9
_UPTIME = 1000.0

real_sleep, real_monotonic = time.sleep, time.monotonic


def injected_now() -> datetime:
    actor = current()
    if actor is None:
        return datetime.now(UTC)
    return INJECTED_EPOCH + timedelta(0, actor.sim.elapsed)


def sleep(seconds: float) -> None:
    """A sleeper may wake at any step."""
    actor = current()
    if actor is None:
        return real_sleep(seconds)
    if seconds < 0:
        raise ValueError("sleep length must be non-negative")
    site = calling_site("sleep")
    due = actor.sim.elapsed + seconds
    point(site)
    if outlast(actor.sim, seconds):
        actor.sim.give_way(actor)
    actor.sim.slept += max(0.0, due - actor.sim.elapsed)
    lap(actor, site)


def _counter(real: Callable[[], float], scale: int | None) -> Callable[[], float]:
    def read() -> float:
        actor = current()
        if actor is None:
            return real()
        seconds = _UPTIME + actor.sim.elapsed
        return seconds if scale is None else round(seconds * scale)

    return read


#: Stand-ins for functions of `time`, by name.
COUNTERS = {
    f"{name}{suffix}": _counter(getattr(time, f"{name}{suffix}"), scale)
    for name in ("monotonic", "perf_counter")
    for suffix, scale in (("", None), ("_ns", 10**9))
}


@contextmanager
def process_clock() -> Iterator[None]:
    """Make `time.time`, `datetime.now` and their kin read the simulated process clock."""
    import time_machine

    began = real_monotonic()

    def time_ns() -> int:
        actor = current()
        elapsed = real_monotonic() - began if actor is None else actor.sim.elapsed
        return _PROCESS_EPOCH_NS + round(elapsed * 1e9)

    tzset = getattr(time, "tzset", lambda: None)
    zone, os.environ["TZ"] = os.environ.get("TZ"), _LOCAL_ZONE
    try:
        with time_machine.travel(PROCESS_EPOCH.timestamp(), tick=False) as traveller:
            tzset()
            # Computed when it is read, which is far rarer than a step.
            vars(traveller)["time_ns"] = time_ns
            yield
    finally:
        os.environ.pop("TZ", None)
        os.environ.update({} if zone is None else {"TZ": zone})
        tzset()
