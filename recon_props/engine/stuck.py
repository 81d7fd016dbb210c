"""Describes a schedule that cannot go on: who holds what, and who waits where."""

from __future__ import annotations

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from recon_props.engine.actors import ACTORS, OBSERVER, Actor
from recon_props.engine.sites import Site, user_frame

_LISTED = 6

#: Each actor whose statement waits for a database, with the actor that is in its way, if the
#: database names one, and that one's latest statement.
DATABASE_WAITS: dict[Actor, tuple[Actor | None, Site]] = {}


@dataclass(frozen=True)
class Waiter:
    actor: int
    site: Site
    #: The actor that has what it waits for, and where that one took it.
    holder: int | None
    taken_at: Site | None
    text: str


@dataclass(frozen=True)
class Stuck:
    kind: str  # "deadlock" or "endless loop"
    waiters: tuple[Waiter, ...]

    def __str__(self) -> str:
        lines = [waiter.text for waiter in self.waiters[:_LISTED]]
        if len(self.waiters) > _LISTED:
            lines.append(f"and {len(self.waiters) - _LISTED} more")
        return f"{self.kind}: {'; '.join(lines)}"


def deadlock(actors: Sequence[Actor], held: Mapping[Any, Actor]) -> Stuck:
    return Stuck("deadlock", _waiters(actors, held))


def endless(actors: Sequence[Actor], held: Mapping[Any, Actor]) -> Stuck:
    return Stuck("endless loop", _waiters(actors, held))


def _kept(holder: Actor | None, waiter: Actor) -> str:
    if holder is None:
        return ""
    if holder is waiter:
        return " that it holds on another connection"
    return f" that {holder.name} holds" + (" in a transaction that it never ended" * holder.done)


def _waiters(actors: Sequence[Actor], held: Mapping[Any, Actor]) -> tuple[Waiter, ...]:
    frames = sys._current_frames()
    places = {actor: user_frame(frames.get(ident)) for ident, actor in list(ACTORS.items())}
    waiters = []
    for actor in sorted(actors, key=lambda actor: (actor.number < 0, abs(actor.number))):
        frame = places.get(actor)
        site = Site(frame.f_code.co_filename, frame.f_lineno) if frame else actor.site
        if actor.done or actor.number == OBSERVER or not site.path:
            continue
        holder, taken_at = held.get(actor.waiting), None
        if actor.waiting is None:
            text = f"{actor.name} goes round at {site.where}"
        elif actor in DATABASE_WAITS:
            holder, taken_at = DATABASE_WAITS[actor]
            text = f"{actor.name} waits at {site.where} for a database lock{_kept(holder, actor)}"
        elif holder is None:
            text = f"{actor.name} waits at {site.where}, and nobody will wake it"
        else:
            taken_at = getattr(actor.waiting, "taken_at", None)
            taken = f" at {taken_at.where}" if taken_at and taken_at.path else ""
            who = "it" if holder is actor else holder.name
            kept = " and never released" if holder.done else ""
            text = f"{actor.name} waits at {site.where} for a lock that {who} took{taken}{kept}"
        waiters.append(
            Waiter(actor.number, site, holder.number if holder else None, taken_at, text)
        )
    return tuple(waiters)
