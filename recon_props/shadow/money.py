"""Money and turns as they cross between the application, SQL and the verdict."""

import re
from decimal import Context, Decimal

from recon_props.errors import CannotRun

#: Wide enough for any quotient of two amounts. The application's own context is never used.
EXACT = Context(prec=80, traps=[])
LAST_PLACE = Decimal("1e-18")
LARGEST = Decimal("99999999999999999999.999999999999999999")


def rounded(value: Decimal) -> Decimal:
    return value.quantize(LAST_PLACE, context=EXACT)


def as_given(value: object) -> str | None:
    """An application's number as text. A float is its shortest repr, rounded to 18 places."""
    if isinstance(value, float):
        digits = float.__repr__(value)
        # From 0.01 up, the 17 digits of a repr cannot reach past the 18th place.
        return f"{rounded(Decimal(digits)):f}" if -0.01 < value < 0.01 else digits
    return None if value is None else str(value)


def written(value: Decimal | None) -> str | None:
    """A decimal string, with no exponent and no trailing zeros."""
    return None if value is None else f"{EXACT.normalize(EXACT.plus(value)):f}"


def anchor_value(amount: Decimal, rate: Decimal | None) -> Decimal | None:
    """`amount` in the common unit, or None if that needs a rate and there is none."""
    if not amount:
        return amount
    return None if rate is None else rounded(EXACT.divide(amount, rate))


def turn_number(turn: object) -> int:
    if not re.fullmatch(r"-?[0-9]{1,19}", str(turn)) or abs(int(str(turn))) >= 2**63:
        raise CannotRun(f"The turn is {turn!r}. Give a whole number that fits in 64 bits.")
    return int(str(turn))
