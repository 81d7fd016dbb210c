"""Hints for a ledger that stops: a deadlock, a wait that nobody ends, a spin, a wrong refusal."""

from __future__ import annotations

import ast
from collections import Counter

from recon_props.ledger.history import REFUSED, UNKNOWN
from recon_props.output.hints.trail import RAISED, RAN, RETURNED, Pointer, Trail, first, last
from recon_props.output.results import Hint, Violation, Wait

#: Laps after which a loop that never ended is the one that spins.
_SPIN = 20


def never_released(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    waiting = {wait.line.where for wait in violation.story.waits}
    takes = [e for e in trail.before if e.kind == RAN and "acquire" in e.code.calls]
    for taken in reversed([e for e in takes if e.line.where in waiting]):
        call = taken.stack[0].call
        later = [e for e in trail.of(taken.job) if e.tick > taken.tick]
        left = last(event for event in later if event.stack[0].call == call)
        if left is None or any("release" in event.code.calls for event in later):
            continue
        if left.kind == RAISED or left.within(ast.Return):
            how = f"by {left.value}" if left.kind == RAISED else "by returning"
            return Hint(
                f"{trail.who(taken)} took the lock at {at(taken.line)}, and left {how} at "
                f"{at(left.line)} without releasing it.",
                "Take it in a with statement, or release it in a finally.",
            )
    return None


def _ring(waits: tuple[Wait, ...]) -> list[Wait]:
    by_actor = {wait.actor: wait for wait in waits}
    for start in waits:
        ring = [start]
        while (following := by_actor.get(ring[-1].holder or "")) and following not in ring:
            ring.append(following)
        if following is start:
            return ring
    return []


def cycle(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    ring = _ring(violation.story.waits)
    if not ring and violation.actual.startswith("deadlock"):
        ring = _tasks_at_locks(violation, trail)
    if not ring:
        return None
    latest = {event.actor: event for event in trail.before}
    sql = {w.actor: e for w in ring if (e := latest.get(w.actor)) and e.statement is not None}
    one, other = ring[0], ring[1 % len(ring)]
    here, there = (sql[w.actor].line if w.actor in sql else w.line for w in (one, other))
    if one is other:
        return Hint(
            f"{one.actor} waits at {at(here)} for a lock that it holds itself.",
            "Use one connection for both." if sql else "Take it once, or make it reentrant.",
        )
    whom = one.actor if len(ring) == 2 else f"the next, round a ring of {len(ring)}"
    cause = f"{one.actor} waits at {at(here)} for {other.actor}, which waits at {at(there)} "
    cause += f"for {whom}."
    if 0 < len(sql) < len(ring):
        return Hint(
            f"{cause} One waits in the database and one outside it, so no timeout ends that.",
            "Take the process's lock before the transaction begins, or do without it.",
        )
    orders = [e for e in trail.before if e.kind == RETURNED and isinstance(e.value, tuple)]
    own = [first(e for e in orders if e.actor == wait.actor) for wait in (one, other)]
    if own[0] and own[1] and own[0].value != own[1].value and own[0].line == own[1].line:
        cause += f" The order of their locks comes from {at(own[0].line)}."
    return Hint(cause, "Take the locks in one order everywhere, such as sorted by account id.")


def _tasks_at_locks(violation: Violation, trail: Trail) -> list[Wait]:
    """An asyncio lock does not say who holds it; but here every client waits for one."""
    waits = [wait for wait in violation.story.waits if wait.actor.startswith("client")]
    at_locks = trail.is_async and all("lock" in wait.line.source.lower() for wait in waits)
    return waits if at_locks and len(waits) > 1 else []


def worker_died(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    own = [event for event in trail.before if event.actor.startswith(("thread", "task"))]
    for actor in dict.fromkeys(event.actor for event in own):
        events = [event for event in own if event.actor == actor]
        if events[-1].kind == RAISED and events[-1].value != "CancelledError":
            calm = last(event for event in events if event.kind != RAISED)
            raised = first(e for e in events if calm is None or e.tick > calm.tick) or events[-1]
            return Hint(
                f"{actor} died of {raised.value} at {at(raised.line)}, and nobody does its work.",
                "Catch errors inside its loop, and pass each to the caller if that still waits.",
            )
    caught = last(event for event in own if event.kind == RAN and event.code.handler)
    if caught and violation.story.waits and caught.code.swallows and not caught.code.calls:
        return Hint(
            f"{caught.actor} caught an error at {at(caught.code.handler_line)} and left at "
            f"{at(caught.line)}, without answering its caller.",
            "Answer on every path, as with set_exception.",
        )
    return None


def never_woken(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for wait in violation.story.waits:
        own = [event for event in trail.before if event.actor == wait.actor]
        if wait.holder or len(own) < 2 or not own[-1].code.calls & {"wait", "wait_for"}:
            continue
        for access in trail.reads(own[-2]) + trail.reads(own[-1]):
            since = [event for event in trail.before if event.tick > own[-1].tick]
            changed = last(e for e in since if any(map(access.meets, trail.writes(e))))
            if changed and not any(e.code.calls & {"notify_all", "set"} for e in since):
                return Hint(
                    f"{wait.actor} waits at {at(wait.line)} for {access} to change; "
                    f"{trail.who(changed)} changed it at {at(changed.line)} and did not wake it.",
                    "Call notify_all() after the change.",
                )
    return None


def spin(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    waiting = {wait.actor for wait in violation.story.waits}
    laps = Counter(
        (event.actor, event.stack[0].call, event.line)
        for event in trail.before
        if event.within(ast.While) and event.actor in waiting
    )
    for (actor, _, line), count in laps.most_common(1):
        if count > _SPIN and violation.actual.startswith("endless"):
            return Hint(
                f"{actor} goes round the loop at {at(line)} for ever.",
                "Read the state afresh in each lap, and give up after some.",
            )
    return None


def turned_away(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, events in trail.begun() if not violation.story.waits else ():
        raised = first(event for event in events if event.kind == RAISED)
        if job.outcome not in (REFUSED, UNKNOWN) or job.fault or raised is None:
            continue
        if not any(event.line.where in violation.actual for event in events):
            continue
        guard = last(e for e in events if e.kind == RAN and e.line == raised.code.guard)
        if guard is None:
            struck = next((other for other, _ in trail.begun() if other.fault), None)
            when = f"after {struck.client}'s {struck.fault} fault" if struck else "with no fault"
            return Hint(f"{job.client} met {raised.value} at {at(raised.line)}, {when}.")
        return Hint(
            f"the test at {at(guard.line)} turned {job.client} away at {at(raised.line)}, though "
            "it could afford the posting.",
            "Wait for the lock, or raise something other than Rejected, which is final."
            if "acquire" in guard.code.calls
            else "",
        )
    return None
