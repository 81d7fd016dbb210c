"""Locks that park an actor instead of blocking its thread. Outside a simulation they are real.

Conditions, semaphores, events, queues and futures are all built on these by the standard library.
"""

from __future__ import annotations

import sys
from _thread import LockType, allocate_lock, get_ident
from typing import Any

from recon_props.engine.actors import ACTORS, OBSERVER, Actor
from recon_props.engine.aside import WouldWait, at_door
from recon_props.engine.points import point
from recon_props.engine.sites import INSTRUMENTED, START, Site, calling_site


class Signal:
    """A lock on which one waits to be woken, as inside a condition: it has no holder."""

    __slots__ = ("__weakref__", "real", "taken_at", "waiters")

    def __init__(self, real: LockType | None = None) -> None:
        #: The only state, so that code that still has the bare lock agrees with us.
        self.real = real or allocate_lock()
        self.waiters: list[Actor] = []
        self.taken_at: Site = START

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        actor = ACTORS.get(get_ident())
        if actor is None:
            return self.real.acquire(blocking, timeout)
        return self.real.acquire(False) or (blocking and self._wait(actor, timeout))

    def _wait(self, actor: Actor, timeout: float) -> bool:
        if actor.number == OBSERVER and self in actor.sim.held and at_door(sys._getframe()):
            raise WouldWait(self)
        if timeout == 0:
            return False
        self.waiters.append(actor)
        try:
            while actor.sim.park(actor, self, timeout if timeout > 0 else None):
                if self.real.acquire(False):
                    return True
            return False
        finally:
            self.waiters.remove(actor)

    def release(self) -> None:
        self.real.release()
        for waiter in self.waiters:
            waiter.sim.wake(waiter)

    def locked(self) -> bool:
        return self.real.locked()

    def _at_fork_reinit(self) -> None:
        self.real = allocate_lock()


class Lock(Signal):
    __slots__ = ("count", "owner")

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        actor = ACTORS.get(get_ident())
        if actor is None:
            return self.real.acquire(blocking, timeout)
        if actor.peeking:
            return not self.real.locked() or (blocking and self._wait(actor, timeout))
        sim = actor.sim
        if actor.acquired == len(sim.trace) and not actor.quiet:
            _point_between_locks(sys._getframe(1))
        if not self.real.acquire(False) and not (blocking and self._wait(actor, timeout)):
            return False
        sim.held[self] = actor
        actor.acquired, self.taken_at = len(sim.trace), actor.site
        if self.waiters and actor.number != OBSERVER:
            for waiter in self.waiters:  # they would only wake to find it taken
                sim.suspend(waiter, self)
        return True

    __enter__ = acquire

    def release(self, *_: object) -> None:
        actor = ACTORS.get(get_ident())
        if actor is None:
            self.real.release()
        elif not actor.peeking:
            self.real.release()
            sim = actor.sim
            sim.held.pop(self, None)
            if not actor.quiet:
                sim.dirty = True
            for waiter in self.waiters:
                sim.wake(waiter)

    __exit__ = release

    def reset(self) -> None:
        """Free a lock that its schedule left held."""
        if self.real.locked():
            self.real.release()


class RLock(Lock):
    __slots__ = ()

    def __init__(self) -> None:
        super().__init__()
        self.owner: object = None
        self.count = 0

    def acquire(self, blocking: bool = True, timeout: float = -1) -> bool:
        me = ACTORS.get(get_ident()) or get_ident()
        if self.owner != me:
            if not Lock.acquire(self, blocking, timeout):
                return False
            self.owner = me
        self.count += 1
        return True

    __enter__ = acquire

    def release(self, *_: object) -> None:
        if not self._is_owned():
            raise RuntimeError("cannot release un-acquired lock")
        self.count -= 1
        if not self.count:
            self.owner = None
            Lock.release(self)

    __exit__ = release

    def reset(self) -> None:
        self.owner, self.count = None, 0
        super().reset()

    def _at_fork_reinit(self) -> None:
        self.real, self.owner, self.count = allocate_lock(), None, 0

    # What threading.Condition asks of a reentrant lock.

    def _is_owned(self) -> bool:
        return self.owner == (ACTORS.get(get_ident()) or get_ident())

    def _recursion_count(self) -> int:
        return self.count if self._is_owned() else 0

    def _release_save(self) -> int:
        count, self.count = self.count, 1
        self.release()
        return count

    def _acquire_restore(self, count: int) -> None:
        self.acquire()
        self.count = count


def _point_between_locks(frame: Any) -> None:
    """A statement such as `with a, b:` takes a second lock: others may run between the two."""
    while frame.f_code.co_filename not in INSTRUMENTED:
        if frame.f_code.co_name not in _TAKING:
            return
        frame = frame.f_back
    point(calling_site("next lock"))


#: How the standard library takes a lock, a semaphore's permit, or an item of a pool.
_TAKING = {"enter_context", "__enter__", "acquire", "get"}
