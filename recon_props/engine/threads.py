"""Threads that the code under test starts become actors, and are scheduled like clients."""

from __future__ import annotations

import queue
import sys
import threading
from _thread import get_ident
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from recon_props.engine.actors import ACTORS, DIRECTOR, Actor, Carrier, Pool, current
from recon_props.engine.sites import short_path, user_frame

_start = threading.Thread.start
_adjust_thread_count = ThreadPoolExecutor._adjust_thread_count
_active: dict[int, threading.Thread] = vars(threading)["_active"]
SimpleQueue: Any = vars(queue)["_PySimpleQueue"]


def start(thread: Any) -> None:
    """`Thread.start`."""
    starter = current()
    if starter is None:
        return _start(thread)
    if thread._started.is_set():
        raise RuntimeError("threads can only be started once")
    sim = starter.sim
    sim.carried += 1
    actor = sim.spawn(sim.next_own_number(), lambda: _run(thread))
    actor.fresh = False
    thread._ident = sim.pool.carriers[actor.number].thread.ident
    thread.join = lambda timeout=None: _join(actor, timeout)
    thread.is_alive = lambda: not actor.done and not sim.aborting
    thread._started.set()


def _run(thread: threading.Thread) -> None:
    carrier, _active[get_ident()] = _active[get_ident()], thread
    try:
        thread.run()
    except (Exception, SystemExit):
        # A real thread would die and print this. Whoever waits for it is then found stuck.
        actor = current()
        assert actor is not None
        actor.sim.thread_errors.append(sys.exception())
    finally:
        _active[get_ident()] = carrier


def _join(actor: Actor, timeout: float | None) -> None:
    joiner = current()
    if joiner is actor:
        raise RuntimeError("cannot join current thread")
    if joiner is not None and joiner.sim is actor.sim and not actor.done:
        actor.joiners = [*(actor.joiners or ()), joiner]
        try:
            actor.sim.park(joiner, actor, timeout)
        finally:
            actor.joiners.remove(joiner)


def retire(pool: Pool, keep: int) -> None:
    """End all but `keep` of the threads that carry actors, and with them their thread-locals."""
    leaving = Pool()
    for number in [number for number in pool.carriers if number != DIRECTOR][keep:]:
        leaving.carriers[number] = pool.carriers.pop(number)
    leaving.close(wait=True)


def outsider() -> str | None:
    """The line of the user's at which a thread waits that was started outside any schedule."""
    frames = sys._current_frames()
    for thread in threading.enumerate():
        frame = frames.get(thread.ident or 0)
        carried = isinstance(getattr(getattr(thread, "_target", 0), "__self__", 0), Carrier)
        if (
            frame
            and not carried
            and thread.ident not in ACTORS
            and thread is not threading.main_thread()
        ):
            while frame.f_back and frame.f_globals.get("__name__") != "recon_props.engine.session":
                frame = frame.f_back
            if frame.f_back is None and (own := user_frame(frames[thread.ident or 0])):
                return f"{short_path(own.f_code.co_filename)}:{own.f_lineno}"
    return None


def adjust_thread_count(executor: Any) -> None:
    """An executor may outlive the schedule, but its threads do not: make it start new ones."""
    actor = current()
    if actor is not None and not executor._threads:

        def forget() -> None:
            executor._threads = set()
            executor._idle_semaphore = threading.Semaphore(0)
            executor._work_queue = SimpleQueue()

        actor.sim.cleanups.append(forget)
    _adjust_thread_count(executor)
