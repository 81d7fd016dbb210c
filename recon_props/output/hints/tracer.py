"""Follows the ledger's code through one schedule, on every thread, and gives its trail."""

from __future__ import annotations

import ast
import inspect
import itertools
import re
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from types import FrameType
from typing import Any

from recon_props.engine import faults, points
from recon_props.engine.actors import OBSERVER, actor_name, current
from recon_props.engine.drivers.caller import Caller
from recon_props.engine.sites import INSTRUMENTED
from recon_props.ledger.history import History
from recon_props.output.hints.accesses import Resolver, attributes, table_accesses
from recon_props.output.hints.source import Code, code_in
from recon_props.output.hints.trail import (
    BOUND,
    FAULT,
    RAISED,
    RAN,
    RETURNED,
    SQL,
    Event,
    Frame,
    Job,
    Trail,
)

#: Events that a trail keeps. An endless loop has no more to tell, and a ring of 50 fits.
MAX_EVENTS = 20_000
#: Events of the observer's that it keeps.
_READER_EVENTS = 2_000
_LONGEST_VALUE = 2_000
_IS_SQL = re.compile(
    r"\s*(?:(?:select|insert|update|delete|with|set)\s|(?:begin|commit|rollback)\b)", re.I
)
_NO_ERRORS = frozenset(
    {"StopIteration", "StopAsyncIteration", "GeneratorExit", "Abort", "WouldWait"}
)
_YIELDS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
_LIBRARIES = ("django", "sqlalchemy", "sqlite", "postgres")

#: Called with each event, on its thread and with its frame. True ends the tracing.
Listener = Callable[[Event, FrameType], bool]


class _Call:
    """The trace function of one frame of the user's, which also holds what we know of it."""

    def __init__(self, tracer: Tracer, frame: FrameType, texts: list[str], job: int | None) -> None:
        self.tracer, self.job, self.number = tracer, job, next(tracer.ticks)
        self.lines = tracer.code_of(frame.f_code.co_filename)
        self.accounts = tuple(text for text in texts if text in tracer.history.script.index)
        self.relays = any(map(_IS_SQL.match, texts))
        #: The event of the statement that it is running.
        self.running: Event | None = None
        self.code: Code | None = None

    def __call__(self, frame: FrameType, what: str, given: Any) -> Any:
        tracer, code = self.tracer, self.lines.get(frame.f_lineno)
        if tracer.closed:
            return self
        if what == "exception" and given[0].__name__ not in _NO_ERRORS:
            tracer.emit(RAISED, frame, value=given[0].__name__)
        elif what == "return" and (given is False or tracer.is_telling(given)):
            tracer.emit(RETURNED, frame, value=tuple(given) if type(given) is list else given)
        elif what == "line" and code is not self.code:
            self._note_binding(frame)
            self.code = code
            self.running = tracer.ran(frame, code) if code else None
        return frame.f_trace  # this, unless a debugger has just taken over

    def _note_binding(self, frame: FrameType) -> None:
        match self.running and self.running.code.node:
            case ast.Assign(targets=[ast.Name(id=name)]):
                if self.running and self.tracer.is_telling(value := frame.f_locals.get(name)):
                    self.tracer.keep(replace(self.running, kind=BOUND, value=value, accesses=()))


class Tracer:
    def __init__(
        self,
        history: History,
        name: Callable[[int], str],
        step: Callable[[], int],
        is_broken: Callable[[], bool],
    ) -> None:
        self.history, self._name, self._step, self._is_broken = history, name, step, is_broken
        self.ticks = itertools.count()
        self.closed = False
        self.on_event: Listener | None = None
        #: Only the reading that fails the check matters, and a crowd's others are most of the work.
        self.follows_reader = False
        self._events: dict[int, Event] = {}
        self._broken: int | None = None
        self._readings: deque[int] = deque()
        self._resolver = Resolver(set(history.script.ids))
        self._files: dict[str, dict[int, Code]] = {}
        self._ours = {
            points.point.__code__: self._after_point,
            faults.strike.__code__: self._after_strike,
        }

    @contextmanager
    def following(self) -> Iterator[None]:
        before = sys.gettrace()
        self.join()
        try:
            yield
        finally:
            self.closed = True
            sys.settrace(before)

    def join(self, *profiled: object) -> None:
        """Trace this thread. As a profile function, it does so for each thread that it meets."""
        before = sys.gettrace()

        def trace(frame: FrameType, what: str, given: Any) -> Any:
            if self.closed:
                return sys.settrace(before)
            if frame.f_code.co_filename in INSTRUMENTED:
                return self._enter(frame)
            if frame.f_code is Caller.fault.__code__:
                return self._before_statement(frame)
            return self._ours.get(frame.f_code)

        if profiled:
            sys.setprofile(None)
        sys.settrace(trace)

    def trail(self, is_async: bool) -> Trail:
        attempts, firsts = self.history.attempts, self.history.by_posting
        jobs = [
            Job(
                self._name(a.client),
                a.posting.key if a.posting else None,
                a.outcome,
                a.fault or (a.plan.kind if a.plan.struck is not None else None),
                bool(a.posting and a.posting.funds),
                attempts.index(firsts[a.posting][0]) if a.posting else None,
            )
            for a in attempts
        ]
        broken = next(self.ticks) if self._broken is None else self._broken
        whole = self._broken is not None or len(self._events) < MAX_EVENTS
        return Trail(list(self._events.values()), jobs, broken, is_async, whole)

    def code_of(self, path: str) -> dict[int, Code]:
        if path not in self._files:
            self._files[path] = code_in(path)
        return self._files[path]

    def is_telling(self, value: object) -> bool:
        """Could it be a key, a query, or an order of accounts?"""
        if type(value) is list or type(value) is tuple:
            ids = self.history.script.index
            return len(value) > 1 and all(type(item) is str and item in ids for item in value)
        return type(value) is str and 0 < len(value) < _LONGEST_VALUE

    def _enter(self, frame: FrameType) -> _Call | None:
        if isinstance(frame.f_trace, _Call):  # a generator goes on
            return frame.f_trace
        if not self.follows_reader and (actor := current()) and actor.number == OBSERVER:
            return None
        if frame.f_code.co_name.startswith("<") and frame.f_code.co_name != "<lambda>":
            return None
        given = [value for name, value in frame.f_locals.items() if name != "self"]
        given += [item for value in given if type(value) is tuple for item in value]
        texts = [value for value in given if type(value) is str]
        keys = [*texts, *(attributes(value).get("key") for value in given)]
        return _Call(self, frame, texts, self._job_with([k for k in keys if type(k) is str]))

    def _job_with(self, keys: list[str]) -> int | None:
        """A worker's frame that was given a job's key works for that job."""
        attempts = self.history.attempts
        for attempt in (*self.history.flying, *reversed(attempts)) if keys else ():
            if attempt.posting and attempt.posting.key in keys:
                return attempts.index(attempt)
        return None

    def ran(self, frame: FrameType, code: Code) -> Event | None:
        return self.emit(RAN, frame, accesses=self._resolver.accesses(code, frame))

    def emit(self, kind: str, frame: FrameType, **details: Any) -> Event | None:
        actor, calls = current(), list(_calls(frame))
        if actor is None or actor.sim.aborting or not calls:
            return None
        aside = actor.sim.host is not None
        number = OBSERVER if aside else actor.number
        own = [a for a in self.history.flying if a.client == number or number < 0]
        job = self.history.attempts.index(own[0]) if len(own) == 1 else None
        keyed = [depth for depth, (call, _) in enumerate(calls) if call.job is not None]
        if number < 0 and keyed:  # what lies outside is the worker's loop, the same for all jobs
            calls, job = calls[: keyed[-1] + 1], calls[keyed[-1]][0].job
        stack = tuple(frame for _, frame in calls)
        step, locked = 0 if aside else self._step(), actor in actor.sim.held.values()
        event = self.keep(Event(0, kind, self._name(number), job, step, stack, locked, **details))
        if self.on_event is not None:
            wanted = event.frames[0].call
            own_frame = next(
                f for f in _outwards(frame) if getattr(f.f_trace, "number", -1) == wanted
            )
            self.closed |= self.on_event(event, own_frame)
        return event

    def keep(self, event: Event) -> Event:
        event = replace(event, tick=next(self.ticks))
        if self._broken is None and self._is_broken():
            self._broken = event.tick
        self._events[event.tick] = event
        if event.actor == actor_name(OBSERVER):
            self._readings.append(event.tick)
            if len(self._readings) > _READER_EVENTS:
                late = self._broken is not None
                self._events.pop(self._readings.pop() if late else self._readings.popleft())
        self.closed |= len(self._events) >= MAX_EVENTS
        return event

    def _after_point(self, frame: FrameType, what: str, given: Any) -> Any:
        """A line is announced before its point, so one that was paused there runs only now."""
        caller = frame.f_back
        midway = caller is not None and caller.f_code is points.between.__code__
        caller = caller.f_back if caller and midway else caller
        call = caller and caller.f_trace
        if what == "return" and not self.closed and caller and isinstance(call, _Call):
            early = call.running
            if early and early.step and early.step != self._step():
                accesses = self._resolver.accesses(early.code, caller)
                if midway and early.within(ast.AugAssign):
                    reads = tuple(access for access in early.accesses if not access.writes)
                    self._events[early.tick] = replace(early, accesses=reads)
                    accesses = tuple(access for access in accesses if access.writes)
                else:
                    self._events.pop(early.tick, None)
                call.running = self.emit(RAN, caller, accesses=accesses)
        return self._after_point

    def _before_statement(self, frame: FrameType) -> None:
        """Every driver asks for a statement's fault just before it sends it."""
        statement = frame.f_locals["statement"]
        named = next((call.accounts for call, _ in _calls(frame) if call.accounts), ())
        accesses = table_accesses(statement, named[0] if len(set(named)) == 1 else None)
        modules = " ".join(str(each.f_globals.get("__name__")) for each in _outwards(frame))
        via = next((name for name in _LIBRARIES if name in modules), "")
        self.emit(SQL, frame, accesses=accesses, statement=statement, value=via)

    def _after_strike(self, frame: FrameType, what: str, given: Any) -> Any:
        if what == "return" and given is not None and not self.closed:
            self.emit(FAULT, frame, value=given)
        return self._after_strike


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _calls(innermost: FrameType) -> Iterator[tuple[_Call, Frame]]:
    """The user's frames, up to where the engine began this actor's work on a borrowed thread."""
    for frame in _outwards(innermost):
        call, function = frame.f_trace, frame.f_code
        if isinstance(call, _Call) and (code := call.lines.get(frame.f_lineno)):
            traits = call.accounts, call.relays, bool(function.co_flags & _YIELDS)
            yield call, Frame(call.number, function.co_name, code.line, code, *traits)
        elif function.co_qualname in ("Aside.run", "Handle._run", "SimLoop._resume"):
            return
