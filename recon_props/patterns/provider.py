"""Where a machine's random choices come from.

Hypothesis's own source mixes in constants from whichever modules are loaded, so one seed
would give other examples after an unrelated import. This one has only its generator.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any

from hypothesis.internal.conjecture.providers import AVAILABLE_PROVIDERS, PrimitiveProvider

BACKEND = "recon-props"

#: The chance with which Hypothesis ends a machine early. At that rate every example would
#: have the most steps allowed, and short examples are the ones whose schedules we can cover.
_ENDS_EARLY = 2**-16
_ENDINGS = (0.5, 0.35, 0.25, 0.25, 0.15, 0.05)


class SeededProvider(PrimitiveProvider):
    rng = Random(0)
    _ending = _ENDINGS[0]

    @contextmanager
    def per_test_case_context_manager(self) -> Iterator[None]:
        self._ending = _ENDINGS[self._below(len(_ENDINGS))]
        yield

    def _below(self, count: int) -> int:
        return self.rng.randrange(count)

    def draw_boolean(self, p: float = 0.5) -> bool:
        return self.rng.random() < (self._ending if p == _ENDS_EARLY else p)

    def draw_integer(
        self,
        min_value: int | None = None,
        max_value: int | None = None,
        *,
        weights: dict[int, float] | None = None,
        shrink_towards: int = 0,
    ) -> int:
        if min_value is not None and max_value is not None:
            return min_value + self._below(max_value - min_value + 1)
        distance = self._below(1 << (3, 7, 16, 64)[self._below(4)])
        if min_value is not None:
            return min_value + distance
        if max_value is not None:
            return max_value - distance
        return distance if self._below(2) else -distance

    def draw_float(
        self,
        *,
        min_value: float = -math.inf,
        max_value: float = math.inf,
        allow_nan: bool = True,
        smallest_nonzero_magnitude: float,
    ) -> float:
        low = max(min_value, min(-1e9, max_value))
        high = min(max_value, max(1e9, min_value))
        value = min(high, max(low, self.rng.uniform(low, high)))
        return value if abs(value) >= smallest_nonzero_magnitude else high

    def draw_string(self, intervals: Any, *, min_size: int = 0, max_size: int = 2**32) -> str:
        if not len(intervals):
            return ""
        among = min(len(intervals), 75) if self._below(4) else len(intervals)
        size = self._size(min_size, max_size)
        return "".join(intervals.char_in_shrink_order(self._below(among)) for _ in range(size))

    def draw_bytes(self, min_size: int = 0, max_size: int = 2**32) -> bytes:
        return self.rng.randbytes(self._size(min_size, max_size))

    def _size(self, least: int, most: int) -> int:
        return least + self._below(min(most - least, 12) + 1)


AVAILABLE_PROVIDERS[BACKEND] = SeededProvider
