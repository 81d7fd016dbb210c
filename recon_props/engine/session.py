"""Many schedules of one program: the patches, the thread pool, and a watchdog over them."""

from __future__ import annotations

import ctypes
import gc
import sys
import time
from _thread import allocate_lock
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import Any, TypeVar

from recon_props.engine import drivers
from recon_props.engine.actors import ACTORS, DIRECTOR, Abort, Pool
from recon_props.engine.clock import real_monotonic
from recon_props.engine.drivers.activity import ACTIVITY
from recon_props.engine.instrument import Instrumenter
from recon_props.engine.patches import patched
from recon_props.engine.scheduler import Simulation
from recon_props.engine.sites import short_path, user_frame
from recon_props.errors import CannotRun

#: Seconds that an actor may stand on one instruction before we call it blocked.
BLOCKED_SECONDS = 4.0
#: Seconds that one step may run, in code without points, before we give up on it.
STEP_SECONDS = 120.0
_TICK, _SUSPICIOUS = 0.05, 1.0
#: Below this share of a processor, a step waits more than it works.
_IDLE = 0.1
_GARBAGE = 10_000

T = TypeVar("T")


class Session:
    def __init__(self, instrumenter: Instrumenter) -> None:
        self.instrumenter = instrumenter
        self.pool = Pool()
        self.sim: Simulation | None = None
        self._cancelled = False
        self._profile: Any = None

    def run(self, job: Callable[[], T]) -> T:
        """Run `job` on the director's thread, with new threads and cold caches."""
        outcome: list[Any] = []
        finished = allocate_lock()
        finished.acquire()

        def direct() -> None:
            try:
                outcome.append((job(), None))
            except BaseException as error:
                outcome.append((None, error))
            finished.release()

        self._cancelled = False
        for cache in self.instrumenter.adoption.caches:
            cache.cache_clear()
        with ExitStack() as stack:
            stack.enter_context(patched())
            stack.enter_context(drivers.intercepted())
            if gc.isenabled():  # a finalizer must not run the user's code in the middle of ours
                gc.disable()
                stack.callback(gc.enable)
            stack.callback(lambda: self.pool.close(wait=bool(outcome)))
            director = self.pool.carrier(DIRECTOR)
            director.work = direct
            director.baton.release()
            try:
                self._watch(finished)
            except BaseException:
                self._cancel()
                finished.acquire(timeout=1)
                raise
        result, error = outcome[0]
        if error is not None:
            raise error
        return result  # type: ignore[no-any-return]

    def simulation(self, seed: int, stall_limit: int) -> Simulation:
        """Begin a schedule. The caller must `close` it."""
        if self._cancelled:
            raise Abort
        if gc.get_count()[0] > _GARBAGE:
            gc.collect(2 if gc.get_count()[2] > 100 else 1)
        for reseed in self.instrumenter.reseeders:
            reseed(seed)
        self.sim = sim = Simulation(self.pool, seed, stall_limit)
        sim.profile = self._profile
        drivers.begin_schedule(sim)
        return sim

    @contextmanager
    def discovering(self) -> Iterator[None]:
        """Instrument whatever runs in the schedules of this block."""
        before, self._profile = sys.getprofile(), self.instrumenter.discover
        sys.setprofile(self._profile)
        try:
            yield
        finally:
            sys.setprofile(before)
            self._profile = None

    def _cancel(self) -> None:
        self._cancelled = True
        if (sim := self.sim) is not None:
            sim.aborting, sim.until = True, 0
            for ident, actor in list(ACTORS.items()):
                if actor is sim.current:  # it may be in a loop that has no points
                    interrupt = ctypes.pythonapi.PyThreadState_SetAsyncExc
                    interrupt(ctypes.c_ulong(ident), ctypes.py_object(Abort))

    def _watch(self, finished: Any) -> None:
        step = place = None
        still = stepless = 0.0
        wall, cpu = real_monotonic(), time.process_time()
        while not finished.acquire(timeout=_TICK):
            before, wall, cpu = (wall, cpu), real_monotonic(), time.process_time()
            busy = (cpu - before[1]) / max(wall - before[0], _TICK)
            if busy < 0.7 * ACTIVITY.own_share:
                # Starved. Chance keeps two processes from moving together for ever.
                self.pool.move(int(wall * 1e6) % 7)
            if (sim := self.sim) is None or sim.closed:
                continue
            counts = len(sim.trace), sim.progress_count, ACTIVITY.reads
            last_step, step = step, (sim, sim.current, counts)
            # Counting ticks, not seconds, forgives a machine that was suspended or overloaded.
            stepless = stepless + _TICK if step == last_step else 0.0
            # A frame that we held would keep the ledger's cursors, and their locks, alive.
            frame = self._running_frame() if stepless > _SUSPICIOUS else None
            if frame is None or _runs_in("bdb", frame):
                stepless, still, place = min(stepless, _SUSPICIOUS), 0.0, None
                continue
            last_place, place = place, (frame, frame.f_lasti)
            # One long wait stays in its frame; many short ones leave the processor idle.
            # Our drivers make short ones too, while a server starts.
            polls = busy < _IDLE and not frame.f_code.co_filename.startswith(drivers.__path__[0])
            still = still + _TICK if place == last_place or polls else 0.0
            if still > BLOCKED_SECONDS or stepless > STEP_SECONDS:
                raise CannotRun(blocked_message(frame))

    def _running_frame(self) -> FrameType | None:
        sim = self.sim
        carriers = list(self.pool.carriers.values())
        running = [c.thread.ident for c in carriers if sim and c.baton is sim.current.baton]
        return sys._current_frames().get(running[0] or 0) if running else None


def _runs_in(module: str, frame: FrameType | None) -> bool:
    while frame is not None and frame.f_globals.get("__name__") != module:
        frame = frame.f_back
    return frame is not None


def blocked_message(innermost: FrameType) -> str:
    """A thread that runs none of the user's code is named by the line that waits for it."""
    others = (frame for ident, frame in sys._current_frames().items() if ident in ACTORS)
    frame = next(filter(None, map(user_frame, (innermost, *others))), innermost)
    where = f"{short_path(frame.f_code.co_filename)}:{frame.f_lineno}"
    if _runs_in("asyncio.base_events", innermost):
        return (
            f"{where}: this waits in an event loop of the ledger's own, where the simulator cannot "
            "see.\nMake the adapter's methods async def, and await the ledger's coroutines there."
        )
    inside = f" (inside {innermost.f_code.co_qualname})" if frame is not innermost else ""
    return (
        f"{where}: this call{inside} blocks where "
        "the simulator cannot see, as on a socket, a process or a lock of a C extension.\n"
        "In the adapter, replace what it waits for with a stand-in that answers at once."
    )
