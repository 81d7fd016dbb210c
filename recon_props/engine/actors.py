"""Whoever takes steps, and the pooled threads that carry them."""

from __future__ import annotations

import contextlib
import os
import threading
from _thread import allocate_lock, get_ident
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from recon_props.engine.sites import START, Site

if TYPE_CHECKING:
    from recon_props.engine.faults import Plan
    from recon_props.engine.scheduler import Simulation

#: The actor that sets a schedule up and judges it at rest. Clients count up from 1, and the
#: threads that the code under test starts count down from -1.
DIRECTOR = 0
OBSERVER = 1 << 30
#: What the director waits for while the clients race.
REST = "everyone to finish"

_start_thread = threading.Thread.start


class Abort(BaseException):
    """Unwinds an actor whose schedule is over."""


class Actor:
    """A client, a thread of the code under test, the director or the observer."""

    __slots__ = (
        *("acquired", "baton", "deadline", "done", "fresh", "job", "joiners", "laps", "number"),
        *("peeking", "plan", "quiet", "sim", "site", "timeouts", "used_up", "waiting", "yields"),
    )

    def __init__(self, sim: Simulation, number: int, baton: Any, quiet: bool = False) -> None:
        self.sim = sim
        self.number = number
        #: A real lock. Releasing it lets this actor's thread run. None until it has a thread.
        self.baton = baton
        #: A quiet actor passes its points without stopping.
        self.quiet = quiet
        #: It only looks, and nobody else runs meanwhile, so it need not really take a free lock.
        self.peeking = False
        #: Until it starts.
        self.job: Callable[[], object] | None = None
        self.site: Site = START
        #: It has done nothing since its last point, so the next one would be an empty step.
        self.fresh = True
        self.done = False
        #: What it is parked on, and until when: by the clock, and by `Simulation.waited_out`.
        self.waiting: object = None
        self.deadline: float | None = None
        self.used_up = 0.0
        #: How many of its waits have timed out.
        self.timeouts = 0
        #: The step in which it last took a lock.
        self.acquired = -1
        #: Loop laps and sleeps since it last gave way, and how often it has given way.
        self.laps = 0
        self.yields = 0
        self.plan: Plan | None = None
        self.joiners: list[Actor] | None = None

    @property
    def name(self) -> str:
        return actor_name(self.number)


def actor_name(number: int) -> str:
    if number in (DIRECTOR, OBSERVER):
        return "a lone caller" if number == DIRECTOR else "a reader"
    return f"client {number}" if number > 0 else f"thread {-number}"


#: The actor on each thread, by its ident. Any other thread is outside the simulation.
ACTORS: dict[int, Actor] = {}


def current() -> Actor | None:
    return ACTORS.get(get_ident())


class Carrier:
    """A pooled thread. Releasing `baton` makes it call `work`; with no work, it ends."""

    def __init__(self, name: str) -> None:
        self.baton = allocate_lock()
        self.baton.acquire()
        self.work: Callable[[], None] | None = None
        self.thread = threading.Thread(target=self._serve, name=name, daemon=True)
        # Starting a thread waits on an event, which must be a real wait even for an actor.
        actor = ACTORS.pop(get_ident(), None)
        try:
            _start_thread(self.thread)
        finally:
            if actor is not None:
                ACTORS[get_ident()] = actor

    def _serve(self) -> None:
        with contextlib.suppress(AttributeError, OSError):
            # A thread so marked does not preempt its waker, which still holds the GIL.
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        while self.baton.acquire() and (work := self.work) is not None:
            self.work = None
            work()


class Pool:
    """A thread for each actor number, so that thread-locals never pass between two actors.

    All are kept on one processor: only one runs at a time, and a hand-over between
    processors costs six times as much.
    """

    def __init__(self) -> None:
        self.carriers: dict[int, Carrier] = {}
        self._cpus = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []
        self._choice = os.getpid()

    def carrier(self, number: int) -> Carrier:
        if number not in self.carriers:
            self.carriers[number] = Carrier(actor_name(number))
            self._pin(self.carriers[number])
        return self.carriers[number]

    def move(self, by: int) -> None:
        """Try another processor."""
        self._choice += by
        for carrier in list(self.carriers.values()):
            self._pin(carrier)

    def _pin(self, carrier: Carrier) -> None:
        if self._cpus and carrier.thread.native_id:
            with contextlib.suppress(OSError):
                cpu = self._cpus[self._choice % len(self._cpus)]
                os.sched_setaffinity(carrier.thread.native_id, {cpu})

    def close(self, wait: bool) -> None:
        carriers, self.carriers = list(self.carriers.values()), {}
        for carrier in carriers:
            carrier.work = None
            if carrier.baton.locked():
                carrier.baton.release()
        for carrier in carriers if wait else ():
            carrier.thread.join(1)
