"""Stops a replay in the ledger's own frame, under pdb, at the step that breaks the check."""

from __future__ import annotations

import pdb
import sys
from types import FrameType
from typing import Any

from recon_props.engine.actors import OBSERVER, current
from recon_props.engine.drivers.caller import outside
from recon_props.engine.sites import INSTRUMENTED, user_frame
from recon_props.output.hints.trail import RAN, SQL, Event, Trail, first, last
from recon_props.output.results import Violation


def breaking_event(violation: Violation, trail: Trail) -> Event | None:
    ran = [e for e in trail.before if e.kind in (RAN, SQL)]
    working = [event for event in ran if event.job is not None] or ran
    in_step = [e for e in ran if violation.phase == "race" and e.step == violation.step]
    if violation.story.waits:
        return last(working)
    sent = (e for e in in_step if e.kind == SQL)
    moved = last(filter(trail.moves_money, in_step or working))
    return last(sent) or moved or first(in_step) or last(working)


class Debugger(pdb.Pdb):
    """Give `meet` each event of a second play of the schedule that gave `trail`."""

    def __init__(self, trail: Trail, target: Event) -> None:
        # A signal handler can be set only on the main thread.
        super().__init__(nosigint=True)
        self._target = _identity(target)
        earlier = (event for event in trail.events if event.tick <= target.tick)
        self._to_pass = sum(_identity(event) == self._target for event in earlier)
        self.stopped = self.was_quit = self.over = False

    def meet(self, event: Event, frame: FrameType) -> bool:
        """True once pdb has taken over this thread."""
        self._to_pass -= _identity(event) == self._target
        if self._to_pass or self.stopped:
            return False
        self.stopped = True
        self.reset()
        caller: FrameType | None = frame
        while caller is not None:
            caller.f_trace, self.botframe = self.trace_dispatch, caller
            caller = user_frame(caller.f_back)
        sys.settrace(self.trace_dispatch)
        when = f"step {event.step}" if event.step else "this line"
        self.message(f"Stopped in {event.actor}, before {when}. The others are paused.")
        self.trace_dispatch(frame, "line", None)
        return True

    def stop_here(self, frame: FrameType) -> bool:
        """Only in the ledger's code, and not for the observer's reads."""
        actor = current()
        watching = actor is None or actor.number == OBSERVER or actor.sim.aborting
        users = frame.f_code.co_filename in INSTRUMENTED
        return users and not (self.over or watching) and super().stop_here(frame)

    def interaction(self, *where: Any) -> None:
        with outside():  # so that what is typed takes no steps of the schedule
            super().interaction(*where)

    def set_quit(self) -> None:
        """An exception raised here would only be the ledger's answer, so let the schedule end."""
        self.was_quit = True
        self.clear_all_breaks()
        self.set_continue()


def _identity(event: Event) -> tuple[object, ...]:
    return event.kind, event.actor, event.job, event.step, event.line
