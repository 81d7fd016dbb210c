"""Exact amounts, with the values on which ledgers go wrong drawn often."""

from __future__ import annotations

from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from functools import cache
from itertools import pairwise

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

Number = Decimal | int | str

#: The ISO 4217 currencies that do not have two decimal places.
_PLACES = {
    **dict.fromkeys(["BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG"], 0),
    **dict.fromkeys(["RWF", "UGX", "UYI", "VND", "VUV", "XAF", "XOF", "XPF"], 0),
    **dict.fromkeys(["BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"], 3),
    **dict.fromkeys(["CLF", "UYW"], 4),
}
#: The first count of minor units that a float cannot hold.
BEYOND_FLOATS = 2**53 + 1
#: A hundred such amounts still sum to less than 2**63.
MOST_MINOR_UNITS = 2**56
_EXACT = Context(prec=100)


def places_of(currency: str) -> int:
    return _PLACES.get(currency.upper(), 2)


def currencies() -> st.SearchStrategy[str]:
    """Codes with two, none and three decimal places."""
    return st.sampled_from(["USD", "EUR", "JPY", "KWD"])


@cache
def minor_units(least: int = 1, most: int = MOST_MINOR_UNITS) -> st.SearchStrategy[int]:
    """Counts of the smallest coin: the limits, 0.10 and 0.20, round parts of the most, and any."""
    edges = [least, most, 10, 20, most // 2, most * 4 // 5, BEYOND_FLOATS]
    within = [edge for edge in dict.fromkeys(edges) if least <= edge <= most]
    everyday = st.integers(least, min(most, least + 100_000))
    return st.sampled_from(within) | everyday | st.integers(least, most)


def amounts(
    currency: str = "USD",
    min_value: Number | None = None,
    max_value: Number | None = None,
    places: int | None = None,
) -> st.SearchStrategy[Decimal]:
    """Decimals with the currency's places, from one minor unit unless `min_value` is given."""
    scale = places_of(currency) if places is None else places
    least = 1 if min_value is None else _count(min_value, scale, ROUND_CEILING)
    most = max(least, MOST_MINOR_UNITS) if max_value is None else _count(max_value, scale)
    if least > most:
        raise InvalidArgument(
            f"No {currency} amount lies between min_value={min_value!r} and "
            f"max_value={max_value!r}. Widen them."
        )
    return minor_units(least, most).map(lambda count: Decimal(count).scaleb(-scale, _EXACT))


def splits(
    total: Number, parts: int, currency: str = "USD", places: int | None = None
) -> st.SearchStrategy[list[Decimal]]:
    """`parts` positive amounts whose sum is exactly `total`."""
    scale = places_of(currency) if places is None else places
    count = _count(total, scale)
    if not 1 <= parts <= count or count != _count(total, scale, ROUND_CEILING):
        raise InvalidArgument(f"total={total!r} cannot be cut into {parts} amounts of {currency}.")
    # Cuts are drawn with room for one minor unit in each part, so none is ever filtered out.
    cuts = st.lists(st.integers(0, count - parts), min_size=parts - 1, max_size=parts - 1)
    return cuts.map(
        lambda drawn: [
            Decimal(high - low + 1).scaleb(-scale, _EXACT)
            for low, high in pairwise([0, *sorted(drawn), count - parts])
        ]
    )


def _count(value: Number, places: int, rounding: str = ROUND_FLOOR) -> int:
    return int(Decimal(str(value)).scaleb(places, _EXACT).to_integral_value(rounding))
