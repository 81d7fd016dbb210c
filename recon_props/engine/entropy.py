"""Seeded stand-ins for what would differ from run to run: random bytes, seeds and `id()`."""

from __future__ import annotations

import os
import random
from types import FunctionType, ModuleType
from typing import Any

from recon_props.engine.actors import current
from recon_props.engine.scheduler import Simulation

_urandom, _seed = os.urandom, random.Random.seed


def _rng(sim: Simulation) -> random.Random:
    if sim.rng is None:  # seeding costs more than a step, and most schedules never ask
        sim.rng = random.Random(sim.seed)
    return sim.rng


def urandom(size: int, /) -> bytes:
    actor = current()
    return _urandom(size) if actor is None else _rng(actor.sim).randbytes(size)


def seed(self: random.Random, a: Any = None, version: int = 2) -> None:
    """`Random.seed`, which would ask the operating system when given nothing."""
    actor = current()
    if a is None and actor is not None:
        a = _rng(actor.sim).getrandbits(64)
    _seed(self, a, version)


def seeded_id(value: object, /) -> int:
    """`id`, by which people order locks. Classes and functions may be keys of older tables."""
    actor = current()
    if actor is None or isinstance(value, type | FunctionType | ModuleType):
        return id(value)
    ids = actor.sim.ids
    if id(value) not in ids:
        # Keeping the value keeps its address from being used again. Real ids are even.
        ids[id(value)] = value, (_rng(actor.sim).getrandbits(24) << 24 | len(ids)) * 2 + 1
    return ids[id(value)][1]
