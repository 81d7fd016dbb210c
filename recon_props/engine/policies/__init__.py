"""Who takes the next steps. One file a policy."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from recon_props.engine.actors import Actor

#: A turn that lasts until the actor ends, waits or gives way.
UNBOUNDED = 1 << 60


class Policy(Protocol):
    def choose(
        self, runnable: Sequence[Actor], last: Actor, free: bool, step: int
    ) -> tuple[Actor, int]:
        """Who runs from `step` on, and for at most how many steps.

        `last` took the step before. If `free`, it has ended, waits or gives way, and is not
        among `runnable` (unless it is alone); otherwise choosing another is a preemption.
        """
        ...


def next_in_turn(runnable: Sequence[Actor], last: Actor) -> Actor:
    """The runnable actor after `last`, by number, going round."""
    after = last.number
    first = following = None
    for actor in runnable:
        if first is None or actor.number < first.number:
            first = actor
        if actor.number > after and (following is None or actor.number < following.number):
            following = actor
    assert first is not None
    return following or first
