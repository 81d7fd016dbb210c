"""One schedule: actors pass a baton, so exactly one runs, and a policy says who is next."""

from __future__ import annotations

import asyncio
import builtins
import sys
from _thread import get_ident
from collections.abc import Callable
from contextvars import Context
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, Any, NoReturn, Protocol

from recon_props.engine import stalls
from recon_props.engine.actors import ACTORS, DIRECTOR, OBSERVER, REST, Abort, Actor, Pool
from recon_props.engine.policies import UNBOUNDED, Policy
from recon_props.engine.policies.pinned import IN_TURN
from recon_props.engine.rewrite import LIVE
from recon_props.engine.sites import Site
from recon_props.engine.stuck import Stuck
from recon_props.errors import CannotRun

if TYPE_CHECKING:
    from recon_props.engine.loop import SimLoop

#: Threads and tasks that one schedule may start. Several an operation, at 1,000 clients, fit.
MAX_THREADS = 10_000
#: Loop laps or sleeps after which an actor may be spinning, and gives way.
SPIN_LAPS = 6
#: Steps after which an actor gives way in any case.
LONGEST_TURN = 2_000
SECONDS_A_STEP = 0.0001

HOOKS: dict[str, Any] = vars(builtins)
NAP = "its next round"


class Bystander(Protocol):
    """What the scheduler needs of an observer's own thread; see `aside.py`."""

    actor: Actor

    def finish(self) -> bool: ...
    def woken(self, actor: Actor) -> None: ...
    def choose(self, actor: Actor, yielding: bool) -> Actor: ...


@dataclass(slots=True, eq=False, repr=False)
class Simulation:
    """Made on the director's thread, which is its first actor."""

    pool: Pool
    seed: int
    #: Steps without `progress` that make a loop endless.
    stall_limit: int
    director: Actor = field(init=False)
    current: Actor = field(init=False)
    actors: list[Actor] = field(init=False)
    runnable: list[Actor] = field(init=False)
    rng: Random | None = None
    ids: dict[int, tuple[object, int]] = field(default_factory=dict)
    policy: Policy = IN_TURN
    by_chance: Policy | None = None
    bystander: Bystander | None = None
    #: The actor on whose time the bystander is reading, while it is.
    host: Actor | None = None
    loop: SimLoop | None = None
    #: Called after each step that may have written, while all actors are paused.
    watch: Callable[[], None] | None = None
    #: Called after every step, for whoever wants the whole story.
    record: Callable[[Actor], None] | None = None
    #: While recording, the points that were passed without stopping, as a task passes its own.
    passed: list[tuple[Actor, Site]] = field(default_factory=list)
    listening: bool = False
    #: Is it known that the code under test cannot tell one thread from another?
    shares_threads: bool = False
    #: The profile function of each actor's thread, during a warm-up.
    profile: Any = None
    dirty: bool = False
    #: While this lock is shut, nothing can be seen, so `watch` is not called.
    blind_while: object = None
    #: Steps after which it was shut.
    unseen: int = 0
    #: Where each step began; and (actor number, first step, did it preempt?) for each turn.
    trace: list[Site] = field(default_factory=list)
    turns: list[tuple[int, int, bool]] = field(default_factory=list)
    #: The running actor goes on without asking the policy up to this step.
    until: int = 0
    #: The step at which it must give way in any case.
    turn_end: int = LONGEST_TURN
    held: dict[Any, Actor] = field(default_factory=dict)
    #: Actors that have not ended, and the clients among them.
    alive: int = 0
    clients: int = 0
    #: Threads and tasks that the code has started, and how many of those are threads.
    threads: int = 0
    carried: int = 0
    #: The faults in force for the operations in flight; see `faults.py`.
    plans: list[Any] = field(default_factory=list)
    struck: bool = False
    struck_thread: bool = False
    slept: float = 0.0
    #: The part of it in which nobody but the sleeper could run.
    waited_out: float = 0.0
    progress_at: int = 0
    progress_count: int = 0
    quiet_laps: int = 0
    #: How often a polling thread may wake once the clients are done.
    patience: int = 3
    aborting: bool = False
    closed: bool = False
    failure: BaseException | None = None
    stuck: Stuck | None = None
    cleanups: list[Callable[[], None]] = field(default_factory=list)
    thread_errors: list[BaseException | None] = field(default_factory=list)

    def __post_init__(self) -> None:
        director = Actor(self, DIRECTOR, self.pool.carrier(DIRECTOR).baton, True)
        self.director = self.current = ACTORS[get_ident()] = director
        self.actors, self.runnable = [director], [director]
        HOOKS[LIVE] = False

    @property
    def elapsed(self) -> float:
        return self.slept + len(self.trace) * SECONDS_A_STEP

    @property
    def stalled(self) -> int:
        """Steps and loop laps since an operation last ended."""
        return len(self.trace) - self.progress_at + self.quiet_laps

    def is_shut(self, lock: Any) -> bool:
        """Would one more caller have to wait? An asyncio lock is fair, so a queue shuts it too."""
        if type(lock) is asyncio.Lock:
            queue = vars(lock)["_waiters"]
            return lock.locked() or bool(queue and not all(map(asyncio.Future.cancelled, queue)))
        return lock in self.held

    # What the director does

    def race(self, clients: int, policy: Policy) -> None:
        """Run the clients just spawned, until all have ended and everybody else is idle."""
        self.trace, self.turns, self.slept = [], [], self.elapsed
        self.progress()
        self.clients, self.dirty = clients, False
        self.policy = policy
        self.settle()
        self.policy = IN_TURN

    def settle(self) -> None:
        """Wait until nobody else has anything to do."""
        if self.alive:
            for actor in self.actors:
                actor.yields = 0
                if actor.waiting is NAP:
                    self.wake(actor)
            self.park(self.director, REST)

    def progress(self) -> None:
        """An operation has ended, so no loop is endless yet."""
        self.progress_at, self.quiet_laps = len(self.trace), 0
        self.progress_count += 1

    def close(self) -> None:
        """Unwind whoever is left, and free what they held."""
        self.aborting = True
        HOOKS[LIVE] = False
        for actor in self.actors:
            if actor.baton is not self.director.baton and not actor.done and actor.job is None:
                self.current = actor
                actor.baton.release()
                self.director.baton.acquire()
        self.current = self.director
        if self.loop is not None:
            self.loop.detach()
        for lock in list(self.held):
            lock.reset()
        for cleanup in self.cleanups:
            cleanup()
        ACTORS.pop(get_ident(), None)
        self.closed = True
        # Without these cycles, all of a schedule is freed at once and the collector has no work.
        self.actors = self.runnable = []
        self.cleanups = []
        self.watch = self.record = self.bystander = None
        del self.director.sim

    # What any actor does

    def spawn(self, number: int, job: Callable[[], object]) -> Actor:
        actor = Actor(self, number, None)
        actor.job = job
        if number < 0:
            self.pool.carrier(number)  # the code may ask for its thread's ident at once
        self.admit(actor)
        return actor

    def admit(self, actor: Actor, waiting: object = None) -> None:
        self.actors.append(actor)
        self.alive += 1
        if waiting is None:
            self.runnable.append(actor)
        actor.waiting = waiting

    def next_own_number(self) -> int:
        self.threads += 1
        if self.threads > MAX_THREADS:
            limit = f"{MAX_THREADS:,} threads and tasks"
            self.halt(CannotRun(f"A schedule passed the limit of {limit}. Lower max-concurrency."))
        return -self.threads

    def enlist(self, number: int, job: Callable[[], object]) -> Actor:
        """An actor that no policy chooses."""
        actor = Actor(self, number, None)
        actor.job = job
        self.actors.append(actor)
        return actor

    def pass_baton(self, following: Actor) -> None:
        """Let `following` run, on a pooled thread if it has not yet started."""
        self.current = following
        HOOKS[LIVE] = self.listening or not following.quiet
        if following.baton is None:
            carrier = self.pool.carriers.get(following.number) or self.pool.carrier(
                following.number
            )
            following.baton, carrier.work = carrier.baton, self._carry
        following.baton.release()

    def _carry(self) -> None:
        if self.profile is not None:
            sys.setprofile(self.profile)
        following = self._perform(self.current)
        if self.profile is not None:
            sys.setprofile(None)
        del ACTORS[get_ident()]
        self.pass_baton(following)

    def _perform(self, actor: Actor) -> Actor:
        """Run `actor` to its end on this thread, and return who is next."""
        while True:
            ACTORS[get_ident()] = actor
            job, actor.job = actor.job, None
            assert job is not None
            try:
                Context().run(job)
                self.leave(actor)
                following = self.choose(actor, True)
            except BaseException as error:
                if not isinstance(error, Abort) and not self.aborting:
                    self.failure = error
                self.aborting, following = True, self.director
            actor.done = True
            if not self._may_borrow(following):
                return following
            following.baton, actor = actor.baton, following
            self.current, HOOKS[LIVE] = actor, True

    def _may_borrow(self, actor: Actor) -> bool:
        """Can `actor` start on a thread that has nothing else to do, which saves a hand-over?"""
        return self.shares_threads and actor.baton is None and 0 < actor.number < OBSERVER

    def leave(self, actor: Actor) -> None:
        self.dirty = True
        self.end_step(actor)
        actor.done = True
        self.runnable.remove(actor)
        self.alive -= 1
        self.clients -= actor.number > 0
        for joiner in actor.joiners or ():
            self.wake(joiner)

    def end_step(self, actor: Actor) -> None:
        if self.aborting:
            raise Abort
        if self.host is not None:
            return  # this step was taken for the observer
        door, loop = self.blind_while, self.loop
        if (door is not None and self.is_shut(door)) or (loop and loop.busy is not None):
            self.unseen += 1
        elif self.dirty and self.watch is not None:
            self.dirty = False
            self.watch()
        if self.record is not None:
            self.record(actor)

    def park(self, actor: Actor, waiting: object, timeout: float | None = None) -> bool:
        """Wait until `wake`, which gives True, or until the timeout fires."""
        actor.waiting, actor.laps, timeouts = waiting, 0, actor.timeouts
        actor.deadline = None
        if timeout is not None:
            actor.deadline, actor.used_up = self.elapsed + timeout, self.waited_out + timeout
        if actor in self.runnable:
            self.runnable.remove(actor)
        self.dirty = self.dirty or not actor.quiet
        self.end_step(actor)
        self.switch(actor, True)
        actor.waiting = actor.deadline = None
        if actor.timeouts > timeouts:
            actor.laps = SPIN_LAPS  # if it tries again, others go first
        return actor.timeouts == timeouts

    def wake(self, actor: Actor) -> None:
        if actor.waiting is not None and not actor.done:
            actor.waiting = None
            if self.bystander is None:
                self.runnable.append(actor)
            else:
                self.bystander.woken(actor)

    def suspend(self, actor: Actor, waiting: object) -> None:
        """Take back a `wake` that the actor has not yet acted on."""
        if actor.waiting is None and actor in self.runnable:
            actor.waiting = waiting
            self.runnable.remove(actor)

    def give_way(self, actor: Actor) -> None:
        """`actor` may be waiting in a loop for something that only another can do."""
        actor.laps = 0
        actor.yields += 1
        if self.has_polled_enough(actor):
            self.park(actor, NAP, 0)
        else:
            self.dirty = self.dirty or not actor.quiet
            self.end_step(actor)
            self.switch(actor, True)

    def has_polled_enough(self, actor: Actor) -> bool:
        return actor.number < 0 and not self.clients and actor.yields > self.patience

    def switch(self, actor: Actor, free: bool) -> None:
        """Begin the next step, and return when it is `actor`'s turn again."""
        following = self.choose(actor, free)
        if following is not actor:
            self.hand_over(actor, following)

    def hand_over(self, actor: Actor, following: Actor) -> None:
        if self.loop is not None and actor.baton is self.director.baton:
            return self.loop.drive(actor, following)
        if actor is self.director and self._may_borrow(following):
            following.baton, self.current, HOOKS[LIVE] = actor.baton, following, True
            following = self._perform(following)
            ACTORS[get_ident()] = actor
        self.pass_baton(following)
        actor.baton.acquire()
        if self.aborting:
            raise Abort

    def halt(self, cause: Stuck | BaseException) -> NoReturn:
        """End the schedule from any actor. The director meets `Abort`, and finds the cause here."""
        if isinstance(cause, Stuck):
            self.stuck = self.stuck or cause
        else:
            self.failure = self.failure or cause
        self.aborting = True
        raise Abort

    # Choosing

    def choose(self, last: Actor, free: bool) -> Actor:
        if self.host is not None and self.bystander is not None:
            return self.bystander.choose(last, free)
        runnable, step = self.runnable, len(self.trace)
        policy = self.policy
        if step - self.progress_at > self.stall_limit // 8 or step > stalls.MAX_STEPS:
            policy = stalls.when_stalled(self, step)
        if self.loop is not None and self.loop.busy is not None:
            runnable = self.eligible()
        if not runnable:
            while not (runnable := self.eligible()):
                stalls.unblock(self)
        elif last.waiting is None and not last.done:
            if free := free or step >= self.turn_end:
                runnable = stalls.others(self, last)
        if len(runnable) == 1 and (policy is IN_TURN or not self.alive):
            actor, steps = runnable[0], UNBOUNDED
        else:
            actor, steps = policy.choose(runnable, last, free, step)
        if free or actor is not last:
            self.turn_end = step + LONGEST_TURN
            self.turns.append((actor.number, step, not free))
        self.until = step + steps if steps == 1 else min(step + steps, self.turn_end)
        self.trace.append(actor.site)
        return actor

    def eligible(self) -> list[Actor]:
        """While a task is in the middle of a step, no other can run on the loop's thread."""
        if self.loop is None or (busy := self.loop.busy) is None:
            return self.runnable
        return [actor for actor in self.runnable if actor is busy or actor.baton is not busy.baton]
