"""An event loop whose tasks are actors, so that a policy decides which of them goes on.

It keeps asyncio's promise that tasks which are started or woken run in that order. Only what
comes from outside may happen at any step: a client's start, and the end of a sleep.
"""

from __future__ import annotations

import asyncio
import heapq
import itertools
import types
from _thread import get_ident
from asyncio import events
from collections import deque
from collections.abc import Callable, Coroutine, Generator
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context, copy_context
from typing import Any, NoReturn, TypeVar

from recon_props.engine import faults
from recon_props.engine.actors import ACTORS, DIRECTOR, OBSERVER, Abort, Actor
from recon_props.engine.points import OBSERVER_LAPS, unbroken
from recon_props.engine.rewrite import LIVE
from recon_props.engine.scheduler import HOOKS, NAP, SPIN_LAPS, Simulation
from recon_props.engine.sites import INSTRUMENTED, Site, calling_site
from recon_props.engine.stalls import outlast
from recon_props.errors import CannotRun

T = TypeVar("T")

_STEPS_OF_A_TASK = {None, "task_wakeup", "__step", "__wakeup"}
_END_OF_SLEEP: Any = vars(asyncio.futures)["_set_result_unless_cancelled"]
_QUEUED, _SUSPENDED = "its turn on the loop", "a future"
_UNWINDING_STEPS = 20
_sites: dict[tuple[str, int], Site] = {}


class TaskActor(Actor):
    __slots__ = ("cancelling", "handle", "parked", "seconds", "sleep", "task")

    def __init__(self, sim: Simulation, number: int) -> None:
        super().__init__(sim, number, sim.director.baton, quiet=True)
        self.fresh = False
        self.task: asyncio.Task[Any] | None = None
        #: What lets the task go on: its context, a callback, and that one's arguments.
        self.handle: tuple[Any, ...] | None = None
        self.sleep: asyncio.TimerHandle | None = None
        #: The length of that sleep, until the task is next chosen.
        self.seconds = 0.0
        self.parked: object = None
        #: A cancellation is on its way, and arrives when the actor is next chosen.
        self.cancelling = False


class SimLoop(asyncio.BaseEventLoop):
    """One serves the whole process, since a module's locks and queues stay bound to their loop."""

    sim: Simulation | None = None
    #: The task in the middle of whose step the loop is. No other task can run until it ends.
    busy: TaskActor | None = None

    def attach(self, sim: Simulation) -> None:
        self.sim, sim.loop, self.busy = sim, self, None
        self._actors: dict[asyncio.Task[Any], TaskActor] = {}
        self._next: TaskActor | None = None
        self._queue: deque[tuple[TaskActor, bool]] = deque()
        self._callbacks: deque[asyncio.Handle] = deque()
        #: When each is due, its place in the order of making, itself, and its `used_up`.
        self._timers: list[tuple[float, int, asyncio.TimerHandle, float]] = []
        self._order = itertools.count()
        self._executor: ThreadPoolExecutor | None = None
        self._fired_at_rest = 0
        events._set_running_loop(self)

    def detach(self) -> None:
        """Cancel whatever is left, and let it unwind."""
        for _ in range(_UNWINDING_STEPS):
            left = [a for task, a in self._actors.items() if not task.done()]
            for actor in left:
                assert actor.task is not None
                actor.task.cancel()
                self._run_callbacks()
                if (handle := actor.handle) is not None:
                    actor.handle = None
                    Context.run(*handle)
            if not left:
                break
        self.sim = None
        events._set_running_loop(None)

    # What the simulation asks

    def start(self, coroutine: Coroutine[Any, Any, Any], actor: TaskActor) -> None:
        self._next = actor
        asyncio.Task(coroutine, loop=self, name=actor.name)

    def spawn(self, number: int, coroutine: Coroutine[Any, Any, Any]) -> TaskActor:
        assert self.sim is not None
        actor = TaskActor(self.sim, number)
        self.sim.admit(actor)
        self.start(coroutine, actor)
        return actor

    def run(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run `coroutine` for the director, who waits for it."""
        assert self.sim is not None
        actor = self.spawn(DIRECTOR, coroutine)
        actor.joiners = [self.sim.director]
        self.sim.park(self.sim.director, actor)
        assert actor.task is not None
        return actor.task.result()  # type: ignore[no-any-return]

    @types.coroutine
    def park(self, reason: object) -> Generator[None, Any, None]:
        assert self.busy is not None
        self.busy.parked = reason
        yield

    def drive(self, waiter: Actor, following: Actor) -> None:
        """On the loop's thread: let others take their steps, until it is `waiter`'s turn."""
        sim, ident = waiter.sim, get_ident()
        try:
            while following is not waiter:
                sim.current = following
                if isinstance(following, TaskActor):
                    ACTORS[ident] = following
                    following = self._step(following)
                    continue
                sim.pass_baton(following)
                waiter.baton.acquire()
                if sim.aborting:
                    raise Abort
                following = sim.current
        finally:
            ACTORS[ident] = sim.current = waiter
            HOOKS[LIVE] = not waiter.quiet

    def _step(self, actor: TaskActor) -> Actor:
        sim = actor.sim
        if seconds := actor.seconds:
            actor.seconds = 0.0
            if actor.sleep and not (actor.handle or actor.cancelling) and outlast(sim, seconds):
                sim.dirty = True
                sim.end_step(actor)
                return sim.choose(actor, True)
        self._resume(actor)
        task = actor.task
        assert task is not None
        if task.done():
            if actor.number != OBSERVER:
                sim.leave(actor)
            return sim.choose(actor, True)
        if actor.plan is not None and not actor.cancelling and faults.strike(faults.CANCEL):
            actor.cancelling = True
        waiting, actor.parked = actor.parked, None
        if waiting is None and not (actor.handle or actor.sleep or actor.cancelling):
            waiting, actor.laps = _SUSPENDED, 0
        spinning = False
        if waiting is None:
            actor.laps += 1
            if actor.number == OBSERVER and actor.laps < 10 * (OBSERVER_LAPS + sim.patience):
                return actor
            if spinning := actor.laps >= SPIN_LAPS:
                actor.laps = 0
                actor.yields += 1
                if sim.has_polled_enough(actor):
                    waiting, actor.deadline = NAP, sim.elapsed
        if waiting is not None:
            actor.waiting = waiting
            if actor in sim.runnable:
                sim.runnable.remove(actor)
        sim.dirty = True
        sim.end_step(actor)
        actor.site = _suspended_at(task) or actor.site
        if waiting is None and not spinning and len(sim.trace) < sim.until:
            sim.trace.append(actor.site)
            return actor
        return sim.choose(actor, waiting is not None or spinning)

    def _resume(self, actor: TaskActor) -> None:
        sim = actor.sim
        self.busy, actor.deadline = actor, None
        if self._queue and self._queue[0][0] is actor:
            self._queue.popleft()
            self._offer_next()
        if actor.cancelling and actor.task is not None:
            actor.cancelling = False
            actor.task.cancel()
            self._run_callbacks()
        if (sleep := actor.sleep) is not None:
            actor.sleep = None
            if actor.handle is None:
                sim.slept += max(0.0, sleep.when() - self.time())
                sleep._run()
        handle, actor.handle = actor.handle, None
        # Beside real threads, a task can be overtaken between any two statements.
        actor.quiet = not sim.carried or actor.number in (DIRECTOR, OBSERVER)
        HOOKS[LIVE] = sim.listening or not actor.quiet
        if handle is not None:  # else it passed its cancellation on, and still waits
            Context.run(*handle)
        actor.quiet = True
        if self._callbacks:
            self._run_callbacks()
        self.busy = None
        if sim.aborting:
            raise Abort

    def _offer_next(self) -> None:
        while self._queue:
            actor, floats = self._queue[0]
            actor.sim.wake(actor)
            if not floats:
                return
            self._queue.popleft()

    def _run_callbacks(self) -> None:
        while self._callbacks:
            if not (handle := self._callbacks.popleft()).cancelled():
                handle._run()

    def fire_timer(self, before: float, waited: float, resting: bool) -> bool:
        """Fire the earliest timer, if it is due by `before` and used up before `waited`."""
        assert self.sim is not None
        timers = self._timers
        while timers and timers[0][2].cancelled():
            heapq.heappop(timers)
        if self.busy or not timers or timers[0][0] > before or timers[0][3] >= waited:
            return False
        self._fired_at_rest = self._fired_at_rest + 1 if resting else 0
        if self._fired_at_rest > self.sim.patience:
            return False
        when, _, handle, _ = heapq.heappop(timers)
        self.sim.slept += max(0.0, when - self.time())
        self._soon(handle)
        return True

    def _soon(self, handle: asyncio.Handle) -> None:
        """A plain callback is part of the step that causes it."""
        self._callbacks.append(handle)
        if self.busy is None and len(self._callbacks) == 1:
            running = events._get_running_loop()
            events._set_running_loop(self)
            try:
                with unbroken():
                    self._run_callbacks()
            finally:
                events._set_running_loop(running)

    # What asyncio asks

    def call_soon(  # type: ignore[override]
        self, callback: Callable[..., object], *args: Any, context: Any = None
    ) -> asyncio.Handle | None:
        task, sim = getattr(callback, "__self__", None), self.sim
        name = getattr(callback, "__name__", None)
        if sim is None or not isinstance(task, asyncio.Task) or name not in _STEPS_OF_A_TASK:
            handle = asyncio.Handle(callback, args, self, context)
            if sim is not None:
                self._soon(handle)
            return handle
        if (actor := self._actors.get(task)) is None:
            actor, self._next = self._next, None
            if actor is None:
                actor = TaskActor(sim, sim.next_own_number())
                sim.admit(actor, _QUEUED)
            self._actors[task], actor.task = actor, task
        actor.handle = (copy_context() if context is None else context, callback, *args)
        if actor.number == OBSERVER or (sim.host is not None and actor.number < 0):
            sim.wake(actor)
        elif actor.waiting is not None:
            actor.waiting = _QUEUED
            self._queue.append((actor, False))
            if len(self._queue) == 1:
                self._offer_next()
        elif actor is self.busy and self._queue and not args and actor.parked is None:
            actor.parked = _QUEUED  # sleep(0) lets all who are queued go first
            self._queue.append((actor, True))
        return None  # a task does not keep the handle of its own step

    call_soon_threadsafe = call_soon  # type: ignore[assignment]

    def call_at(  # type: ignore[override]
        self, when: float, callback: Callable[..., object], *args: Any, context: Any = None
    ) -> asyncio.TimerHandle:
        handle = asyncio.TimerHandle(when, callback, args, self, context)
        if callback is _END_OF_SLEEP and self.busy is not None:
            self.busy.sleep, self.busy.seconds = handle, when - self.time()
        elif self.sim is not None:
            used_up = self.sim.waited_out + when - self.time()
            heapq.heappush(self._timers, (when, next(self._order), handle, used_up))
        return handle

    def time(self) -> float:
        return 0.0 if self.sim is None else self.sim.elapsed

    def is_running(self) -> bool:
        return self.sim is not None

    def get_debug(self) -> bool:
        return False

    def run_in_executor(  # type: ignore[override]
        self, executor: Any, func: Callable[..., T], *args: Any
    ) -> asyncio.Future[T]:
        if executor is None and self._default_executor is None:  # type: ignore[attr-defined]
            # The default size follows the number of processors, and schedules must not.
            executor = self._executor = self._executor or ThreadPoolExecutor(32)
        return super().run_in_executor(executor, func, *args)

    def call_exception_handler(self, context: dict[str, Any]) -> None:
        """Tasks die of injected faults by the thousand; the checks judge what comes of it."""

    def __del__(self, _warn: object = None) -> None:
        pass

    def _outside(self, *args: object, **kwargs: object) -> NoReturn:
        assert self.sim is not None
        self.sim.halt(
            CannotRun(
                f"{calling_site('').where}: this waits for a socket or a process, where the "
                "simulator cannot see.\nIn the adapter, replace it with a stand-in that answers "
                "at once."
            )
        )


for _name in (
    *("add_reader", "add_writer", "create_connection", "create_server", "getaddrinfo"),
    *("create_unix_connection", "sock_connect", "sock_recv", "subprocess_exec", "subprocess_shell"),
):
    setattr(SimLoop, _name, SimLoop._outside)

LOOP = SimLoop()


def _suspended_at(task: asyncio.Task[Any]) -> Site | None:
    """The innermost line of the user's at which `task` waits."""
    awaited: Any = task.get_coro()
    found = None
    while (code := getattr(awaited, "cr_code", None)) is not None:
        if code.co_filename in INSTRUMENTED:
            found = awaited
        awaited = awaited.cr_await
    if found is None:
        return None
    key = found.cr_code.co_filename, found.cr_frame.f_lineno
    return _sites.get(key) or _sites.setdefault(key, Site(*key))
