"""Whoever sends a statement: how it pauses, waits and meets faults, whatever the driver."""

from __future__ import annotations

import asyncio
import types
from _thread import get_ident
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from typing import Any

from recon_props.engine import faults
from recon_props.engine.actors import ACTORS, DIRECTOR, OBSERVER, Abort, Actor, current
from recon_props.engine.drivers.activity import ACTIVITY
from recon_props.engine.drivers.statements import COMMIT, Statement
from recon_props.engine.points import point, unbroken
from recon_props.engine.sites import START, Site, calling_site
from recon_props.engine.stuck import DATABASE_WAITS

_COMMIT_FAULTS = (faults.COMMIT_LANDED, faults.COMMIT_LOST)
#: Actors that are opening a connection, and whether a pool will lend it to one caller at a time.
_connecting: dict[Actor, bool] = {}


class Caller:
    """One call into a driver. If it `suspends`, it is a task, and the driver is async.

    Whatever interrupts a pause is kept until the driver is in a sound state again, since its
    connection may outlive the call and the schedule.
    """

    __slots__ = ("_future", "actor", "given_up", "interruption", "observes", "races", "suspends")

    def __init__(self, suspends: bool = False) -> None:
        self.actor = actor = current()
        self.suspends = suspends
        self.interruption: BaseException | None = None
        self._future: asyncio.Future[bool] | None = None
        #: The driver itself has stopped waiting for an answer.
        self.given_up = False
        self.observes = self.races = False
        if actor is not None:
            self.observes = actor.number == OBSERVER or actor.sim.host is not None
            self.races = not (self.observes or actor.number == DIRECTOR or actor in _connecting)

    @property
    def hurried(self) -> bool:
        """May it no longer pause or wait?"""
        over = self.actor is not None and self.actor.sim.aborting
        return over or self.given_up or self.interruption is not None

    async def pause(self, statement: Statement) -> None:
        """The scheduling point before a statement."""
        if not self.races or self.hurried:
            return
        site = calling_site(statement.shown)
        if self.suspends:
            return await self._suspend(site)
        try:
            point(site)
        except BaseException as error:
            self.interruption = error

    async def hear_back(self) -> None:
        """A commit has happened, and other tasks may act on it before this one learns so."""
        if self.suspends and self.races and not self.hurried:
            await self._suspend(calling_site("the commit is confirmed"))

    async def _suspend(self, site: Site) -> None:
        actor = self.actor
        assert actor is not None
        actor.laps -= 1  # a statement is work, not a lap of a spin
        try:
            await _next_step()
        except BaseException as error:
            self.interruption = error
        else:
            actor.site = actor.sim.trace[-1] = site

    def fault(self, statement: Statement, commits: bool) -> str | None:
        """The fault that strikes `statement`, which `commits` something if it succeeds."""
        if self.actor is None or self.actor in _connecting or self.hurried:
            return None
        if statement.writes:
            return faults.strike(faults.WRITE_ERROR, *(_COMMIT_FAULTS if commits else ()))
        return faults.strike(*_COMMIT_FAULTS) if commits and statement.kind == COMMIT else None

    async def wait(self, holder: Holder | None, timeout: float | None) -> bool:
        """Wait in simulated time for `wake`, which gives True. The observer never times out."""
        actor = self.actor
        assert actor is not None
        if self.hurried:
            return False
        timeout = None if self.observes else timeout
        DATABASE_WAITS[actor] = (holder.actor, holder.site) if holder else (None, START)
        try:
            if not self.suspends:
                return actor.sim.park(actor, self, timeout)
            loop = asyncio.get_running_loop()
            future = self._future = loop.create_future()
            if timeout is not None:
                timer = loop.call_later(timeout, _resolve, future, False)
                future.add_done_callback(lambda _: timer.cancel())
            return bool(await future)
        except BaseException as error:
            self.interruption = error
            return False
        finally:
            self._future = None
            del DATABASE_WAITS[actor]

    def wake(self) -> None:
        actor = self.actor
        if self._future is not None:
            _resolve(self._future, True)
        elif actor is not None and actor.waiting is self:
            actor.sim.wake(actor)

    def give_up(self) -> None:
        self.given_up = True
        self.wake()

    def wake_when_idle(self) -> None:
        """Let the wait time out as soon as nobody else can run."""
        actor = self.actor
        if self._future is not None:
            self._future.get_loop().call_later(0, _resolve, self._future, False)
        elif actor is not None and actor.waiting is self:
            actor.deadline = actor.sim.elapsed

    def finish(self) -> None:
        """The driver is sound again: go on with whatever interrupted the call."""
        if (error := self.interruption) is not None:
            self.interruption = None
            raise error

    @property
    def abandoned(self) -> bool:
        """Is its schedule over, so that nothing more need be sent?"""
        return isinstance(self.interruption, Abort)


class Holder:
    """What is known of any connection: who uses it, and what others may see of its writes."""

    def __init__(self) -> None:
        self.actor: Actor | None = None
        self.site = START
        #: Has its open transaction written?
        self.wrote = False
        self._pooled = _connecting.get(current(), False)  # type: ignore[arg-type]
        self._shared = False
        ACTIVITY.connected |= current() not in _connecting

    def used_by(self, caller: Caller) -> None:
        ACTIVITY.reads += 1
        if (actor := caller.actor) is not None:
            if actor is not self.actor:
                self._shared = self.actor is not None
                self.actor = actor
            self.site = actor.site

    def forget_schedule(self) -> None:
        self.actor, self.wrote, self._shared = None, False, False

    def ran(self, statement: Statement, in_transaction: bool) -> bool:
        """Note a statement's effect. Has it ended a transaction that wrote?"""
        self.wrote |= statement.writes
        ended = self.wrote and (not in_transaction or statement.kind == COMMIT)
        if ended or (self.wrote and self._shared and not self._pooled):
            ACTIVITY.version += 1
        self.wrote &= not ended
        return ended


@types.coroutine
def _next_step() -> Generator[None, Any, None]:
    yield


def _resolve(future: asyncio.Future[bool], woken: bool) -> None:
    if not future.done():
        future.set_result(woken)


def connecting(connect: Callable[..., Any], pooled: Callable[[Any], bool]) -> Callable[..., Any]:
    """Make an ORM's method that opens and sets up a connection part of one step.

    A pool keeps connections from one schedule to the next, and schedules must not depend on it.
    """

    def connect_in_one_step(owner: Any, *args: Any, **kwargs: Any) -> Any:
        actor = current()
        if actor is None or actor in _connecting:
            return connect(owner, *args, **kwargs)
        _connecting[actor] = pooled(owner)
        try:
            with unbroken():
                return connect(owner, *args, **kwargs)
        finally:
            del _connecting[actor]

    return connect_in_one_step


@contextmanager
def outside() -> Iterator[None]:
    """Leave the simulation for a while, so that waits are real and no seeded number is drawn."""
    ident = get_ident()
    actor = ACTORS.pop(ident, None)
    try:
        yield
    finally:
        if actor is not None:
            ACTORS[ident] = actor
