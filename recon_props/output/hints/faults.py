"""Hints for a fault, a refusal or a retry that the ledger handled wrongly."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from recon_props.checks.check import EXACTLY_ONCE
from recon_props.engine.faults import CANCEL, COMMIT_LANDED, DROPPED_WRITE
from recon_props.ledger.history import ACKNOWLEDGED, REFUSED, UNKNOWN
from recon_props.ledger.scenario import GHOST
from recon_props.ledger.script import GHOST_ACCOUNT
from recon_props.output.hints.trail import (
    BOUND,
    FAULT,
    RAISED,
    RAN,
    RETURNED,
    SQL,
    Event,
    Job,
    Pointer,
    Trail,
    first,
    last,
    parting,
)
from recon_props.output.results import Hint, Violation

_FRESH = frozenset({"uuid1", "uuid4", "uuid7", "token_hex", "token_urlsafe", "urandom"})


def _struck(trail: Trail) -> Iterator[tuple[Job, Event, list[Event], list[Event]]]:
    """Each job that a fault struck in the code: where, and its events before and after."""
    for job, events in trail.begun():
        cancelled = (e for e in events if e.kind == RAISED and e.value == "CancelledError")
        hit = first(cancelled if job.fault == CANCEL else (e for e in events if e.kind == FAULT))
        if hit is not None:
            place = events.index(hit)
            yield job, hit, events[:place], events[place + 1 :]


def repeats(trail: Trail) -> Iterator[tuple[Job, list[Event], list[Event]]]:
    """Each job that asked for a posting again, with the first one's events and its own."""
    for job, events in trail.begun():
        if job.posting is not None and trail.jobs[job.posting] is not job:
            yield job, trail.of(job.posting), events


def ignored_answer(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, hit, _, _ in _struck(trail):
        if hit.value == DROPPED_WRITE and hit.code.discards:
            return Hint(
                f"the store said that the write at {at(hit.line)} did nothing, and {job.client} "
                "did not read its answer.",
                "Check the answer, and repeat the write or undo the rest.",
            )
    for job, events in trail.begun():
        answer = last(e for e in events if e.kind == RETURNED and e.value is False and e.stack[1:])
        wrote = any(trail.writes(event) for event in events)
        if answer and job.outcome == ACKNOWLEDGED and not wrote:
            called, caller = answer.stack[:2]
            if caller.code.discards == called.function:
                return Hint(
                    f"{job.client} wrote nothing: {called.function}() returned False at "
                    f"{at(called.line)}, and that was ignored at {at(caller.line)}.",
                    "Try again when it fails, or raise.",
                )
    return None


def ignored_timeout(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for number, step in enumerate(violation.story.steps[: violation.step], 1):
        own = [event for event in trail.before if event.actor == step.actor] * step.timed_out
        asked = last(e for e in own if e.step < number and "acquire" in e.code.calls)
        moved = first(e for e in own if e.step >= number and trail.moves_money(e))
        again = first(e for e in own if e.step >= number and "acquire" in e.code.calls)
        if asked and moved and moved.job == asked.job and not (again and again.tick < moved.tick):
            return Hint(
                f"{step.actor}'s wait for the lock at {at(asked.line)} timed out, and it went on "
                f"to write at {at(moved.line)}.",
                "Check what acquire() returns, and raise if that is False.",
            )
    return None


def acknowledged_for_nothing(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    sent = [(job, events) for job, events in trail.begun() if job.posting is not None]
    paid = {job.posting for job, events in sent if any(map(trail.writes, events))}
    unpaid = [(job, events) for job, events in sent if job.posting not in paid]
    idle = [(job, events) for job, events in unpaid if job.outcome == ACKNOWLEDGED]
    if len(idle) != 1 or violation.check != EXACTLY_ONCE:
        return None
    job, events = idle[0]
    left = last(event for event in events if event.kind == RAN)
    if left is None or left.tick > trail.broken:
        return None
    if not paid and not any(event.kind == RAISED for event in events):
        return None  # its writes may just be of a kind that we cannot see
    return Hint(
        f"{job.client} was acknowledged but wrote nothing; it ended at {at(left.line)}.",
        "A call that returns counts as done. Raise Rejected to refuse, or any error to give up.",
    )


def swallowed_error(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, hit, _, after in _struck(trail):
        caught = first(e for e in after if e.kind == RAN and e.code.swallows)
        handler = caught and caught.code.handler
        retried = any(
            e.line == hit.line and any(f.code.handler is handler for f in e.stack)
            for e in after
            if e.kind != RAISED
        )
        if caught is None or retried or hit.value == COMMIT_LANDED:
            continue
        if job.outcome == ACKNOWLEDGED or any(event.commits for event in after):
            what = "was cancelled" if job.fault == CANCEL else f"met a {job.fault} fault"
            return Hint(
                f"{job.client} {what} at {at(hit.line)}, caught that at "
                f"{at(caught.code.handler_line)} and went on from {at(caught.line)}.",
                "Let the error undo the whole posting, and raise it again.",
            )
    return None


def ghost_passed(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, events in trail.begun():
        touch = last(
            e for e in events if any(str(a.account).startswith(GHOST_ACCOUNT) for a in e.accesses)
        )
        moved = first(e for e in events if trail.moves_money(e) and e is not touch)
        if job.fault != GHOST or touch is None:
            continue
        if touch.kind == SQL and trail.writes(touch) and job.outcome == ACKNOWLEDGED:
            return Hint(
                f"the statement at {at(touch.line)} matched no row, as the account does not "
                f"exist, and {job.client} went on.",
                "Check its row count, and roll back if that is 0.",
            )
        if moved and touch.kind != SQL and moved.tick < touch.tick:
            return Hint(
                f"{job.client} had written {trail.writes(moved)[0]} at {at(moved.line)} before it "
                f"looked, at {at(touch.line)}, for an account that does not exist.",
                "Look up every account before writing any.",
            )
    return None


def undone_though_landed(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, hit, before, after in _struck(trail):
        undo = first(event for event in after if trail.moves_money(event) and event.kind != SQL)
        if hit.value == COMMIT_LANDED and undo and any(f.code.handler for f in undo.stack):
            usual = {frame.line for event in before for frame in event.stack}
            line = next((f.line for f in undo.stack if f.line not in usual), undo.line)
            return Hint(
                f"the write at {at(hit.line, parting(hit, undo)[0])} timed out but had landed, and "
                f"{job.client} put the balances back at {at(line)} as if it had not.",
                "After a timeout, ask whether the write landed, or undo it too.",
            )
    return None


def outlived_cancellation(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, hit, _, _ in _struck(trail) if trail.is_async else ():
        threaded = [e for e in trail.before if e.actor.startswith("thread") and e.tick > hit.tick]
        late = last(event for event in threaded if trail.writes(event))
        if job.fault == CANCEL and late and hit.code.calls & {"to_thread", "run_in_executor"}:
            return Hint(
                f"{job.client} was cancelled at {at(hit.line)}, but the thread that it awaited "
                f"went on to write at {at(late.line)}.",
                "Take the lock inside the thread, or asyncio.shield the task that holds it.",
            )
    return None


def cut_short(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, hit, before, after in _struck(trail):
        moved = last(e for e in before if trail.moves_money(e) and e.kind != SQL)
        if moved and job.outcome == UNKNOWN and not any(map(trail.writes, after)):
            stopped = at(moved.line), at(parting(hit, moved)[0])
            cancelled = job.fault == CANCEL
            return Hint(
                f"{job.client} wrote {trail.writes(moved)[0]} at {stopped[0]}, "
                f"{'was cancelled' if cancelled else f'met a {job.fault} fault'} at {stopped[1]}, "
                "and neither finished nor undid it.",
                "Do not await between the writes, or run them under asyncio.shield."
                if cancelled
                else "Write every leg in one transaction, or undo the earlier ones.",
            )
    return None


def marked_too_early(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, original, again in repeats(trail):
        failed = first(event for event in original if event.kind in (FAULT, RAISED))
        if not failed or job.outcome != ACKNOWLEDGED or any(map(trail.writes, again)):
            continue
        for mark in (event for event in original if event.tick < failed.tick):
            for access in (a for a in trail.writes(mark) if a.key == job.key):
                if seen := first(e for e in again if any(map(access.meets, trail.reads(e)))):
                    return Hint(
                        f"the key was recorded at {at(mark.line)} before the posting failed at "
                        f"{at(failed.line)}, so the retry took it for done at {at(seen.line)}.",
                        "Record the key with the posting, or after it.",
                    )
    return None


def new_key_each_time(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    cure = "Derive the key from the request, so that every attempt has the same one."
    for job, hit, _, after in _struck(trail):
        made = first(event for event in after if event.kind == RAN and event.code.calls & _FRESH)
        if hit.value == COMMIT_LANDED and made and any(map(trail.writes, after)):
            return Hint(
                f"the commit at {at(hit.line)} timed out but had landed, and {job.client} tried "
                f"again under a new key, made at {at(made.line)}.",
                cure,
            )
    for job, original, again in repeats(trail):
        if not all(any(map(trail.writes, events)) for events in (original, again)):
            continue
        earlier = {e.line: e.value for e in original if e.kind in (BOUND, RETURNED)}
        used = {a.key: event for event in trail.before for a in trail.writes(event)}
        for made in again:
            differs = made.kind in (BOUND, RETURNED) and made.value != earlier.get(made.line)
            stored = differs and isinstance(made.value, str) and used.get(made.value)
            if stored and made.line in earlier:
                return Hint(
                    f"the same request got a new key at {at(made.line)}, so it was posted again "
                    f"at {at(stored.line)}.",
                    cure,
                )
        if made_ := first(e for e in again if e.kind == RAN and e.code.calls & _FRESH):
            return Hint(f"{job.client}'s retry got a new key at {at(made_.line)}.", cure)
    return None


def refused_after_writing(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, events in trail.begun():
        moved = first(e for e in events if trail.moves_money(e) and e.kind != SQL)
        raised = moved and first(e for e in events if e.within(ast.Raise) and e.tick > moved.tick)
        if job.outcome == REFUSED and moved and raised:
            return Hint(
                f"{job.client} wrote {trail.writes(moved)[0]} at {at(moved.line)}, and then "
                f"refused at {at(raised.line)} without putting it back.",
                "Check everything before the first write.",
            )
    return None
