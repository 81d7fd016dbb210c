"""Follows a written schedule as far as it fits, then lets each actor run in turn."""

from __future__ import annotations

from collections.abc import Sequence

from recon_props.engine.actors import Actor
from recon_props.engine.policies import UNBOUNDED, Policy, next_in_turn


class Pinned:
    """`turns` are (actor number, steps). A turn of an actor that cannot run is passed over."""

    def __init__(
        self, turns: Sequence[tuple[int, int | None]] = (), then: Policy | None = None
    ) -> None:
        self._turns = iter(turns)
        self._then = then

    def choose(
        self, runnable: Sequence[Actor], last: Actor, free: bool, step: int
    ) -> tuple[Actor, int]:
        for number, steps in self._turns:
            for actor in runnable:
                if actor.number == number:
                    return actor, steps or UNBOUNDED
        if self._then is not None:
            return self._then.choose(runnable, last, free, step)
        return next_in_turn(runnable, last) if free else last, UNBOUNDED


#: No preemption at all. It has no state, so one serves everybody.
IN_TURN = Pinned()
