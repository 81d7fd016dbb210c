"""Sizes and choices for a workload, drawn before it is known which ledger they are for."""

from __future__ import annotations

from functools import cache

from hypothesis import strategies as st

from recon_strategies.money import BEYOND_FLOATS


def picks() -> st.SearchStrategy[int]:
    """An index to take modulo the length of a list. Each length up to 16 divides the range."""
    return st.integers(0, 720_720 * 1000 - 1)


def purses() -> st.SearchStrategy[int | None]:
    """What a full balance holds, in minor units. `None` is an everyday hundred."""
    return st.sampled_from([None] * 7 + [1, 2, 30, 1001, BEYOND_FLOATS * 2])


@cache
def headcounts(most: int, rarity: int) -> st.SearchStrategy[int]:
    """How many clients: mostly a handful, and one time in `rarity` a crowd of up to `most`."""
    handful = [min(count, most) for count in (2, 2, 3, 3, 4, 5)]
    crowds = sorted({min(most, max(2, most * sixth // 6)) for sixth in range(1, 7)})
    return st.sampled_from(handful * (rarity * len(crowds) // len(handful)) + crowds)
