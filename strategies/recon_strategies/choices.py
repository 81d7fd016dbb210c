"""The sizes and picks of a workload, drawn before it is known which ledger they are for."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import TypeVar

from hypothesis import strategies as st

from recon_strategies.money import BEYOND_FLOATS

T = TypeVar("T")

_BITS = 256
#: What a full balance holds, in minor units. `None` is an everyday hundred.
_PURSES = (*[None] * 7, 1, 2, 30, 1001, BEYOND_FLOATS * 2)


class Choices:
    """Many small choices out of one drawn number, since each draw costs more than a schedule."""

    def __init__(self, number: int) -> None:
        self._number = self._rest = number

    def __repr__(self) -> str:
        return f"Choices({self._number:#x})"

    def below(self, count: int) -> int:
        self._rest, choice = divmod(self._rest or self._number, count)
        return choice

    def of(self, options: Sequence[T]) -> T:
        return options[self.below(len(options))]

    def purse(self) -> int | None:
        return self.of(_PURSES)

    def headcount(self, most: int, rarity: int) -> int:
        """How many clients: mostly a handful, and one time in `rarity` a crowd of up to `most`."""
        if self.below(rarity):
            return min(most, self.of((2, 2, 3, 3, 4, 5)))
        return max(2, most * (1 + self.below(6)) // 6)

    def between(self, low: Decimal, high: Decimal, unit: Decimal) -> Decimal:
        """Either end, or any multiple of `unit` between."""
        any_between = low + unit * self.below(int((high - low) / unit) + 1)
        return self.of((low, high, any_between, any_between))


def choices() -> st.SearchStrategy[Choices]:
    return st.integers(0, 2**_BITS - 1).map(Choices)
