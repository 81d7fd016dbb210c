"""A random actor, for a random number of steps."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from recon_props.engine.actors import Actor
from recon_props.engine.policies import UNBOUNDED


class RandomWalk:
    def __init__(self, rng: Random, longest_turn: int) -> None:
        self._random = rng.random
        self._longest = longest_turn

    def choose(
        self, runnable: Sequence[Actor], last: Actor, free: bool, step: int
    ) -> tuple[Actor, int]:
        actor = runnable[int(self._random() * len(runnable))]
        if len(runnable) == 1 and actor.sim.alive == 1:
            return actor, UNBOUNDED
        return actor, 1 + int(self._random() * self._longest)
