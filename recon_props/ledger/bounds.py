"""A limit that a rule puts on balances, amounts, legs or decimal places."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from typing import Literal

from recon_props.ledger.contract import Account

Subject = Literal["balance", "amount", "legs", "places"]


@dataclass(frozen=True)
class Bound:
    """An `account_type` or a `currency` of None means every one. Places have no lower limit."""

    id: str
    text: str
    subject: Subject
    lower: Decimal | None = None
    upper: Decimal | None = None
    lower_strict: bool = False
    upper_strict: bool = False
    account_type: str | None = None
    currency: str | None = None

    def allows(self, value: Decimal | int) -> bool:
        low, high = self.lower, self.upper
        above = low is None or (value > low if self.lower_strict else value >= low)
        return above and (high is None or (value < high if self.upper_strict else value <= high))

    def covers(self, account: Account) -> bool:
        of_type = self.account_type in (None, account.type)
        return of_type and self.currency in (None, account.currency)

    def lowest(self, unit: Decimal) -> Decimal | None:
        """The least multiple of `unit` that the lower limit allows."""
        if self.lower is None:
            return None
        value = (self.lower / unit).to_integral_value(ROUND_CEILING) * unit
        return value + unit if self.lower_strict and value == self.lower else value

    def highest(self, unit: Decimal) -> Decimal | None:
        if self.upper is None:
            return None
        value = (self.upper / unit).to_integral_value(ROUND_FLOOR) * unit
        return value - unit if self.upper_strict and value == self.upper else value


def clash(bounds: Iterable[Bound]) -> tuple[Bound, Bound] | None:
    """A floor and a ceiling on the same thing that no value lies between, if there are such."""
    floors: dict[tuple[Subject, str | None, str | None], tuple[Decimal, bool, Bound]] = {}
    ceilings = floors.copy()
    for bound in bounds:
        scope = (bound.subject, bound.account_type, bound.currency)
        for tightest, limit, strict in (
            (floors, bound.lower, bound.lower_strict),
            (ceilings, bound.upper and bound.upper.copy_negate(), bound.upper_strict),
        ):
            if limit is None:
                continue
            if scope not in tightest or (limit, strict) > tightest[scope][:2]:
                tightest[scope] = (limit, strict, bound)
    for scope, (low, low_strict, floor) in floors.items():
        for other, (negated, high_strict, ceiling) in ceilings.items():
            meet = all(a == b or None in (a, b) for a, b in zip(scope, other, strict=True))
            high = negated.copy_negate()
            if meet and (low > high or (low == high and (low_strict or high_strict))):
                return floor, ceiling
    return None
