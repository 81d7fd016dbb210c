"""Hints for work that should have been one piece, and that somebody came in the middle of."""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from recon_props.checks.check import DOUBLE_ENTRY
from recon_props.engine.drivers.statements import LOCK
from recon_props.output.hints.trail import (
    RETURNED,
    SQL,
    Access,
    Event,
    Pointer,
    Trail,
    first,
    last,
    parting,
)
from recon_props.output.results import Hint, Violation

#: How far back a race is looked for, which bounds the work on a schedule that was not shrunk.
_RECENT_JOBS, _RECENT_WRITES = 8, 50
_GUARDED_UPDATE = "or check and write in one UPDATE ... WHERE"
_SQL_CURES = {
    "django": "Read the row with select_for_update() inside transaction.atomic(), or check and "
    "write in one filter(...).update(...) with F().",
    "sqlalchemy": "Read the row with with_for_update() (on SQLite, after BEGIN IMMEDIATE), "
    f"{_GUARDED_UPDATE}.",
    "sqlite": f"Read after BEGIN IMMEDIATE, {_GUARDED_UPDATE}.",
}


@dataclass(frozen=True)
class _Race:
    read: Event
    what: Access
    write: Event
    written: Access
    act: Event
    #: Did the reader look again before it acted?
    looked_again: bool = False

    def weight(self, violation: Violation) -> tuple[int, ...]:
        exact = self.what.key is not None and self.what.key == self.written.key
        named = self.what.account in violation.actual.split()
        return not self.looked_again, exact, named, self.act.tick, self.read.tick, -self.write.tick


def _races(trail: Trail) -> Iterator[_Race]:
    writes: dict[int | str, list[tuple[Event, Access, int]]] = {}
    for event in trail.before:
        for access in trail.writes(event) if event.job is not None else ():
            writes.setdefault(access.thing, []).append((event, access, _visible(trail, event)))
    writers = (e.job for e in reversed(trail.before) if e.job is not None and trail.writes(e))
    for job in list(dict.fromkeys(writers))[:_RECENT_JOBS]:
        own = [event for event in trail.of(job) if event.tick < trail.broken]
        unlocked = (e for e in own if e.statement is None or e.statement.kind != LOCK)
        for read, what in ((event, access) for event in unlocked for access in trail.reads(event)):
            for write, written, visible in writes.get(what.thing, [])[-_RECENT_WRITES:]:
                overlaps = write.job != job and read.tick < visible
                if overlaps and what.meets(written) and _may_match(trail, read, write):
                    yield from _acted_on(trail, own, _Race(read, what, write, written, read))


def _acted_on(trail: Trail, own: list[Event], race: _Race) -> Iterator[_Race]:
    """The race, with the write that its reader went on to make, if that can matter."""
    read, what, write = race.read, race.what, race.write
    since = read.tick if write.kind == SQL else write.tick
    later = [event for event in own if event.tick > since and trail.writes(event)]
    same = first(event for event in later if any(map(what.meets, trail.writes(event))))
    if (act := same or first(later)) is None or act.tick < write.tick:
        return
    between = (e for e in own if write.tick < e.tick < act.tick and e.line != act.line)
    again = any(what in trail.reads(event) for event in between)
    keyed = what.key is not None and any(what.key == job.key for job in trail.jobs)
    # Counters and flags of a hand-made lock are read and written by all, and are no cause.
    overwrites = same is not None and not again and not act.within(ast.AugAssign)
    if read.kind == SQL or what.money or race.written.money or keyed or overwrites:
        yield replace(race, act=act, looked_again=again)


def _may_match(trail: Trail, read: Event, write: Event) -> bool:
    """Another request's new row changes a sum, but not the answer to a look-up by key."""
    if read.statement is None or write.statement is None:
        return True
    keys = {trail.jobs[job].key for job in (read.job, write.job) if job is not None}
    by_key = re.search(r'where [^()]*(?:key|\bid|ref\w*)"? = ', read.statement.lower)
    summed = re.search(r"\b(?:sum|count|max)\(", read.statement.lower)
    inserted = write.statement.lower.startswith("insert")
    return not (inserted and len(keys) > 1 and by_key and not summed)


def _visible(trail: Trail, write: Event) -> int:
    """When others could see it: for SQL in a transaction, at the commit."""
    later = (event for event in trail.of(write.job) if event.tick > write.tick)
    ending = write.kind == SQL and first(e for e in later if e.commits or e.rolls_back or e.begins)
    if not ending or ending.begins:
        return write.tick
    return ending.tick if ending.commits else -1


def stale_read(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    race = max(_races(trail), key=lambda race: race.weight(violation), default=None)
    if race is None:
        return None
    read, reader, writer = race.read, trail.who(race.read), trail.who(race.write)
    writer = "another of its calls" if writer == reader else writer
    asked, acted = parting(read, race.act)
    what = race.what.account or (read.kind != SQL and race.written.account) or race.what.name
    cause = f"{reader} read {what} at {at(read.line, asked if asked != acted else None)}; "
    cause += f"{writer} wrote it at {at(race.write.line)} before {reader} acted on it"
    acted = race.act.line if asked == acted else acted
    cause += "." if acted == race.write.line else f" at {at(acted)}."
    if read.kind != SQL:
        return Hint(cause, _cure(trail, race))
    own = [event for event in trail.of(read.job) if event.tick <= read.tick]
    level = last(e for e in own if e.statement and "isolation level" in e.statement.lower)
    if source := _author(own, level or read):
        cause += f" Its {'isolation level' if level else 'query'} comes from {at(source.line)}."
    usual = f"Read the row with SELECT ... FOR UPDATE, {_GUARDED_UPDATE}."
    if read.statement and "sum(" in read.statement.lower and read.value != "sqlite":
        return Hint(cause, "Lock the account's row before summing, or use SERIALIZABLE and retry.")
    return Hint(cause, _SQL_CURES.get(str(read.value), usual))


def _author(events: list[Event], sent: Event) -> Event | None:
    """The function that returned the statement's text, or the end of it."""
    assert sent.statement is not None
    text = _words(sent.statement.lower)
    return last(
        event
        for event in events
        if event.kind == RETURNED and isinstance(event.value, str) and event.tick < sent.tick
        if not event.stack[0].relays and " " in event.value
        if (words := _words(event.value.lower())) and text[-len(words) :] == words
    )


def _words(sql: str) -> list[str]:
    return [word for word in sql.split() if word.isidentifier()]


def _cure(trail: Trail, race: _Race) -> str:
    if race.read.actor.startswith("thread") and race.read.actor == race.write.actor:
        return "Read and write in one job of the worker."
    if trail.is_async and not race.read.actor.startswith("thread"):
        return "Hold one asyncio.Lock from the read to the write, or do not await between them."
    between = [e for e in trail.of(race.read.job) if race.read.tick <= e.tick <= race.act.tick]
    if race.write.locked and all(event.locked for event in between):
        return "Each held a lock, but not the same one. Make every writer of it take one lock."
    if race.read.locked:
        return "Keep the lock from the read to the write, without letting go in between."
    if race.act.locked:
        return "Read it under the lock that guards the write."
    return "Hold one lock from the read to the write."


def _commits_apart(trail: Trail, events: list[Event]) -> list[tuple[Event, Event]]:
    """Each two writes with a commit between them; first those that the check failed between."""
    writes = [e for e in events if e.kind == SQL and trail.writes(e) and _visible(trail, e) > 0]
    pairs = [(a, b) for a, b in pairwise(writes) if _visible(trail, a) < min(b.tick, trail.broken)]
    return sorted(pairs, key=lambda pair: _visible(trail, pair[1]) < trail.broken)


def two_commits(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, events in trail.begun():
        for early, late in _commits_apart(trail, events):
            if violation.check == DOUBLE_ENTRY and _visible(trail, late) < trail.broken:
                continue  # both had landed, so it is not their commits that left a leg out
            committed = _visible(trail, early)
            begin = last(e for e in events if e.begins and committed < e.tick < late.tick)
            bound = begin or first(e for e in events if e.commits and e.tick > late.tick)
            begun = bound.line if bound else parting(late, early)[0]
            one = "the next one" if late.line == early.line else "the one"
            return Hint(
                f"{job.client} committed its write at {at(early.line)}, and made {one} at "
                f"{at(late.line, begun)} in another transaction.",
                "Make both in one transaction.atomic()."
                if late.value == "django"
                else "Make both in one transaction.",
            )
    return None


def _changes(trail: Trail, events: Iterable[Event]) -> list[tuple[Event, Access]]:
    return [
        (event, access) for event in events for access in trail.writes(event) if not access.idle
    ]


def seen_half_done(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    made = [(e, access) for e, access in _changes(trail, trail.before) if access.money and e.step]
    if not made:
        return None
    done, written = made[-1]
    if done.job is None:
        return None
    entry_keys = (None, trail.jobs[done.job].key) if "its journal" in violation.expected else ()
    to_come = [
        (event, access)
        for event, access in _changes(trail, trail.of(done.job))
        if event.tick >= trail.broken and (access.money or access.key in entry_keys)
    ]
    if not to_come:
        return None
    # More fields of the same account say less than the other leg does.
    rest, missing = min(to_come, key=lambda pair: str(pair[1]) == str(written))
    look = last(
        event
        for event in trail.before
        if event.job is None and event.tick > done.tick
        if any(map(written.meets, trail.reads(event)))
    )
    between = [e for e in trail.of(done.job) if done.tick < e.tick < rest.tick]
    cause = f"{trail.who(done)} had written {written} at {at(done.line)}, but "
    cause += "had yet to write it again" if str(missing) == str(written) else f"not yet {missing}"
    cause += f" at {at(rest.line)}"
    if done.locked and not all(event.locked for event in between):
        return Hint(f"{cause}, when it let go of its lock.", "Make both writes in one hold of it.")
    cause += f", when a reader looked at {at(look.line)}." if look else "."
    if done.locked:
        return Hint(cause, "Read under the lock that the writer holds.")
    return Hint(cause, "Make both writes under one lock, and read under it too.")
