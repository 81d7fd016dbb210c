"""Runs a reader between two steps, as an outside caller, while every client stays paused."""

from __future__ import annotations

import asyncio
from _thread import get_ident
from collections.abc import Callable, Coroutine
from contextvars import Context
from types import FrameType
from typing import Any, TypeVar

from recon_props.engine.actors import ACTORS, OBSERVER, Actor
from recon_props.engine.loop import TaskActor
from recon_props.engine.policies import next_in_turn
from recon_props.engine.rewrite import LIVE
from recon_props.engine.scheduler import HOOKS, SECONDS_A_STEP, Simulation
from recon_props.engine.sites import DOORS, INSTRUMENTED

#: Steps that the code's own threads may take to answer one reader.
HELPING_STEPS = 20_000

T = TypeVar("T")
Read = Callable[[], Coroutine[Any, Any, None]]


class WouldWait(BaseException):
    """Ends a read that would have to wait. `door` is a lock that the read always takes first."""

    def __init__(self, door: object = None) -> None:
        self.door = door


def at_door(frame: FrameType | None) -> bool:
    """Has every user function of this read got no further than its first statement?"""
    while frame is not None and (path := frame.f_code.co_filename) != __file__:
        if path in INSTRUMENTED and (path, frame.f_lineno) not in DOORS:
            return False
        frame = frame.f_back
    return True


def _door_of(awaited: Any) -> object:
    """The asyncio lock at which a suspended read waits, if taking it is the first thing it does."""
    while (frame := getattr(awaited, "cr_frame", None)) is not None:
        path = frame.f_code.co_filename
        if path in INSTRUMENTED and (path, frame.f_lineno) not in DOORS:
            break
        if frame.f_code is asyncio.Lock.acquire.__code__:
            return frame.f_locals["self"]
        awaited = awaited.cr_await
    return None


def run_now(coroutine: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine without a loop. Wherever it would suspend, it meets `WouldWait`."""
    try:
        coroutine.send(None)
        while True:
            coroutine.throw(WouldWait(_door_of(coroutine)))
    except StopIteration as stop:
        return stop.value  # type: ignore[no-any-return]


class Aside:
    """Reads on the paused actor's thread, and abandons a read where it would wait.

    That costs no hand-over, and is right for code that changes nothing as it reads and cannot
    tell one thread from another.
    """

    def __init__(self, sim: Simulation) -> None:
        self.sim = sim
        self.actor = Actor(sim, OBSERVER, None, quiet=True)
        self.actor.peeking = True
        self._context = Context()
        sim.bystander = self

    def run(self, read: Read) -> bool:
        """Was the read made from start to end, now?"""
        ident = get_ident()
        self.sim.host = host = ACTORS[ident]
        ACTORS[ident] = self.actor
        live, HOOKS[LIVE] = HOOKS[LIVE], False
        self.actor.laps = 0
        try:
            self._context.run(run_now, read())
        finally:
            ACTORS[ident], HOOKS[LIVE], self.sim.host = host, live, None
        return True

    def finish(self) -> bool:
        """Go on with a read that had to wait, if it now can. Could it?"""
        return False

    def woken(self, actor: Actor) -> None:
        self.sim.runnable.append(actor)

    def choose(self, actor: Actor, yielding: bool) -> Actor:
        # After one read has spun, the others get only a few laps.
        actor.waiting, actor.laps = None, 0 if actor.waiting else self.sim.patience
        raise WouldWait


class PatientAside(Aside):
    """Reads on a thread, or as a task, of its own, and never abandons a read half way.

    A read that must wait stays parked, as a real caller would, and is finished and thrown
    away later. Idle threads and tasks that the read wakes may run to answer it.
    """

    def __init__(self, sim: Simulation) -> None:
        super().__init__(sim)
        self.actor = TaskActor(sim, OBSERVER) if sim.loop else sim.enlist(OBSERVER, self._serve)
        self.actor.quiet = True
        self._read: Read | None = None
        self._paused: list[Actor] = []
        #: A busy worker could not answer. Asking after each of its steps would keep it busy
        #: for ever, so the next read is made after a client's step.
        self._put_off = False

    def _serve(self) -> None:
        while True:
            run_now(self._attend())
            self.sim.switch(self.actor, True)

    async def _attend(self) -> None:
        assert self._read is not None
        try:
            await self._read()
        except Exception as error:
            self.sim.halt(error)
        self._read = None

    def run(self, read: Read) -> bool:
        self.finish()
        self._put_off &= self.sim.current.number < 0
        if self._read is not None or self._put_off:
            return False
        self._read = read
        if isinstance(self.actor, TaskActor):
            assert self.sim.loop is not None
            self.sim.loop.start(self._attend(), self.actor)
        self._resume()
        self._put_off = self._read is not None and self.actor.waiting not in self.sim.held
        return self._read is None

    def finish(self) -> bool:
        if self._read is None or self.actor.waiting is not None:
            return False
        if self.sim.loop is not None and self.sim.loop.busy is not None:
            return False
        self._resume()
        return True

    def _resume(self) -> None:
        sim = self.sim
        host = sim.host = sim.current
        runnable, trace, until = sim.runnable, sim.trace, sim.until
        # The helpers' steps are no part of the schedule.
        self._paused, sim.runnable, sim.trace = runnable, [], [host.site]
        sim.until, self.actor.laps = HELPING_STEPS, 0
        sim.slept += (skipped := len(trace) * SECONDS_A_STEP)
        try:
            sim.hand_over(host, self.actor)
        finally:
            runnable.extend(sim.runnable)
            sim.slept += len(sim.trace) * SECONDS_A_STEP - skipped
            sim.runnable, sim.trace, sim.until, sim.host = runnable, trace, until, None

    def woken(self, actor: Actor) -> None:
        if actor is self.actor:
            self.sim.dirty |= self.sim.host is None
        elif self.sim.host is None or (actor.number < 0 and actor is not self.sim.host):
            self.sim.runnable.append(actor)
        else:
            self._paused.append(actor)

    def choose(self, actor: Actor, yielding: bool) -> Actor:
        assert self.sim.host is not None
        helpers, loop = self.sim.runnable, self.sim.loop
        if loop is not None and loop.busy is not None:
            helpers = self.sim.eligible()
            if loop.busy.waiting is None:
                return loop.busy
        spins = actor is not self.actor and actor.waiting is None and not actor.done
        if helpers and not spins and len(self.sim.trace) < HELPING_STEPS:
            self.sim.trace.append(actor.site)
            return next_in_turn(helpers, actor)
        if loop is None or loop.busy is None:
            answered = self._read is not None and self.actor.waiting is None
            return self.actor if answered and actor is not self.actor else self.sim.host
        # A task that blocks the whole loop cannot stay parked, so its read is abandoned.
        actor.waiting = None
        if actor is loop.busy:
            raise WouldWait
        return loop.busy
