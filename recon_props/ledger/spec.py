"""What a ledger promises."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Any, Literal, get_args

from recon_props.errors import CannotRun
from recon_props.ledger.contract import Side

TimeSource = Literal["injected", "database", "process"]

STANDARD_SIDES: dict[str, Side] = {
    "asset": "debit",
    "expense": "debit",
    "liability": "credit",
    "equity": "credit",
    "revenue": "credit",
}
#: Ether has 18; with more, one whole unit no longer fits a 64-bit count of minor units.
MAX_PLACES = 18


@dataclass(frozen=True, slots=True)
class AccountType:
    normal_side: Side
    credit_limit: Decimal = Decimal(0)


@dataclass(frozen=True, init=False)
class LedgerSpec:
    """The promises that the checks hold a ledger to.

    `account_types` is some of the five standard names, or a mapping from any name to its
    normal side (`"credit"`) or to `{"normal_side": "credit", "credit_limit": "500.00"}`.
    """

    currencies: Mapping[str, int]
    account_types: Mapping[str, AccountType]
    overdraft: bool
    idempotent: bool
    time_source: TimeSource | None

    def __init__(
        self,
        currencies: Mapping[str, int] | None = None,
        account_types: Iterable[str] | Mapping[str, Any] = tuple(STANDARD_SIDES),
        overdraft: bool = False,
        idempotent: bool = True,
        time_source: TimeSource | None = None,
    ) -> None:
        for name, flag in (("overdraft", overdraft), ("idempotent", idempotent)):
            if not isinstance(flag, bool):
                raise CannotRun(f"LedgerSpec: {name} is {flag!r}. Give True or False.")
        if time_source is not None and time_source not in get_args(TimeSource):
            raise CannotRun(
                f"LedgerSpec: time_source is {time_source!r}. "
                'Give "injected", "database" or "process".'
            )
        vars(self).update(
            currencies=_currencies({"USD": 2} if currencies is None else currencies),
            account_types=_account_types(account_types),
            overdraft=overdraft,
            idempotent=idempotent,
            time_source=time_source,
        )


def _currencies(given: Mapping[str, int]) -> dict[str, int]:
    if not isinstance(given, Mapping) or not given:
        raise CannotRun(f'LedgerSpec: currencies is {given!r}. Give a mapping, as in {{"USD": 2}}.')
    for code, places in given.items():
        if type(places) is not int or not 0 <= places <= MAX_PLACES:
            raise CannotRun(
                f"LedgerSpec: {code} has {places!r} decimal places. "
                f"Give a whole number from 0 to {MAX_PLACES}."
            )
    return dict(given)


def _account_types(given: Iterable[str] | Mapping[str, Any]) -> dict[str, AccountType]:
    if not isinstance(given, Mapping):
        names = [given] if isinstance(given, str) else given
        names = sorted(names) if isinstance(names, set | frozenset) else names
        given = {name: STANDARD_SIDES.get(name) for name in names}
    if not given:
        raise CannotRun("LedgerSpec: account_types is empty. Name at least one type.")
    return {name: _account_type(name, value) for name, value in given.items()}


def _account_type(name: str, value: Any) -> AccountType:
    side: Any = value
    limit: Any = 0
    if isinstance(value, AccountType):
        side, limit = value.normal_side, value.credit_limit
    elif isinstance(value, Mapping) and value.keys() <= {"normal_side", "credit_limit"}:
        side, limit = value.get("normal_side"), value.get("credit_limit", 0)
    elif isinstance(value, tuple) and len(value) == 2:
        side, limit = value
    if side not in get_args(Side):
        raise CannotRun(
            f"LedgerSpec: the account type {name!r} has no normal side. Write "
            f'{{"{name}": "credit"}} or {{"{name}": {{"normal_side": "credit", '
            '"credit_limit": "500.00"}}.'
        )
    try:
        if (credit_limit := Decimal(str(limit))) >= 0 and credit_limit.is_finite():
            return AccountType(side, credit_limit)
    except InvalidOperation:
        pass
    raise CannotRun(f"LedgerSpec: the credit limit of {name!r} is {limit!r}. Give 0 or more.")
