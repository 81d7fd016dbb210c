"""Probabilistic concurrency testing (Burckhardt et al., 2010): priorities that drop at random."""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

from recon_props.engine.actors import Actor
from recon_props.engine.policies import UNBOUNDED


class Pct:
    """The highest runnable actor runs; at `drops` of about `length` steps it becomes the lowest."""

    def __init__(self, rng: Random, drops: int, length: int) -> None:
        self._random = rng.random
        self._drops = sorted([1 + int(rng.random() * length) for _ in range(drops)], reverse=True)
        self._priority: dict[Actor, float] = {}
        self._lowest = 0.0

    def choose(
        self, runnable: Sequence[Actor], last: Actor, free: bool, step: int
    ) -> tuple[Actor, int]:
        priority, drops = self._priority, self._drops
        drop = free and last.waiting is None and not last.done  # it gave way: it is spinning
        while drops and drops[-1] <= step:
            drop = bool(drops.pop())
        if drop:
            priority[last] = self._lowest = self._lowest - 1
        for actor in runnable:
            if actor not in priority:
                priority[actor] = self._random()
        best = max(runnable, key=priority.__getitem__)
        if len(runnable) < best.sim.alive:
            return best, 1  # any step may wake a higher one
        return best, drops[-1] - step if drops else UNBOUNDED
