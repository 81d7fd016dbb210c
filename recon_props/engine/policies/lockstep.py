"""Every actor takes the same few steps in turn: the only way a long ring deadlocks."""

from __future__ import annotations

from collections.abc import Sequence

from recon_props.engine.actors import Actor
from recon_props.engine.policies import next_in_turn


class LockStep:
    def __init__(self, stride: int = 1) -> None:
        self._stride = stride

    def choose(
        self, runnable: Sequence[Actor], last: Actor, free: bool, step: int
    ) -> tuple[Actor, int]:
        return next_in_turn(runnable, last), self._stride
