"""The five canonical invariants about money. The sixth, about time, is in `stamps.py`."""

from __future__ import annotations

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from recon_props.checks.check import (
    CONSERVATION,
    DOUBLE_ENTRY,
    NON_NEGATIVE,
    PRECISION,
    SIGN_CONVENTION,
    Mismatch,
    check,
)
from recon_props.ledger.contract import Account
from recon_props.ledger.history import ACKNOWLEDGED, UNKNOWN
from recon_props.ledger.journal import exact
from recon_props.ledger.script import ZERO, minor_unit
from recon_props.ledger.view import View

#: A few roundings of a 53-bit float, relative to the largest value that passed through it.
_FLOAT_ERROR = Decimal(2) ** -50


@check(DOUBLE_ENTRY, when=lambda view: view.journal or view.history.unbalanced)
def debits_equal_credits(view: View) -> Iterator[Mismatch]:
    for entry in view.journal.new if view.journal else ():
        assert view.journal is not None
        totals: dict[str, list[Decimal]] = {}
        for leg in entry.legs:
            currency = view.journal.currency(entry, leg.account)
            totals.setdefault(currency, [ZERO, ZERO])[leg.side == "credit"] += exact(leg.amount)
        if len(entry.legs) < 2:
            yield Mismatch(
                f"entry {entry.key} has a debit and a credit",
                f"it has only a {entry.legs[0].side}" if entry.legs else "it has no legs",
            )
        for currency, (debits, credits) in totals.items():
            if debits != credits:
                yield Mismatch(
                    f"debits = credits in entry {entry.key}",
                    f"debits {debits:f}, credits {credits:f} {currency}",
                )
    for attempt in view.history.unbalanced:
        assert attempt.posting is not None and attempt.ended is not None
        if not any(
            other.posting is not None
            and other.posting.balanced
            and other.posting.key == attempt.posting.key
            and other.began < attempt.ended
            and other.outcome in (ACKNOWLEDGED, UNKNOWN, None)
            for other in view.history.attempts
        ):
            yield Mismatch(
                "an unbalanced posting is refused", f"{attempt.posting} was acknowledged"
            )


@check(CONSERVATION)
def money_is_conserved(view: View) -> Iterator[Mismatch]:
    script, amounts, journal = view.history.script, view.amounts, view.journal
    if journal is not None and amounts != journal.sums:
        for name, balance, total in zip(script.ids, amounts, journal.sums, strict=True):
            if balance is not None and balance != total:
                yield Mismatch(
                    f"{name} = {total:f}, the sum of its journal", f"{name} = {balance:f}"
                )
    if journal is None and script.abilities.has("entries") and not script.predictable:
        return  # only the journal can show what the ledger moved to accounts of its own
    for currency, (debit_normal, credit_normal) in script.sides.items():
        if view.whole or all(amounts[index] is not None for index in debit_normal + credit_normal):
            if len(credit_normal) == len(amounts):
                excess = sum(amounts, ZERO)
            else:
                excess = sum(map(amounts.__getitem__, credit_normal), ZERO)
                excess -= sum(map(amounts.__getitem__, debit_normal), ZERO)
            if excess != (journal.elsewhere.get(currency, ZERO) if journal else ZERO):
                way = "high" if excess > 0 else "low"
                yield Mismatch(
                    f"debit-normal and credit-normal {currency} balances have the same sum",
                    f"the credit-normal sum is {abs(excess):f} too {way}",
                )


@check(NON_NEGATIVE)
def no_overdraft(view: View) -> Iterator[Mismatch]:
    accounts, amounts = view.history.script.accounts, view.amounts
    for index in view.changed:
        floor, balance = accounts[index].floor, amounts[index]
        if floor is not None and balance is not None and balance < floor:
            yield _overdrawn(accounts[index], f"{balance:f}")
    if view.journal is not None and view.journal.sums != amounts:
        for account, total in zip(accounts, view.journal.sums, strict=True):
            if account.floor is not None and total < account.floor:
                yield _overdrawn(account, f"{total:f} by its journal")


def _overdrawn(account: Account, balance: str) -> Mismatch:
    return Mismatch(f"{account.id} >= {account.floor:f}", f"{account.id} = {balance}")


def _surprises_a_lone_caller(view: View) -> bool:
    """Only then is a wrong value's shape evidence of its cause: after a race it may be chance."""
    history = view.history
    alone = history.calm and not history.flying and not view.lagging
    return alone and history.script.predictable and view.amounts != history.bounds()[0]


def _surprises(view: View) -> Iterator[tuple[Account, Decimal, Decimal, Decimal]]:
    """(account, expected, actual, its last change) for each balance that is plainly wrong."""
    history, script = view.history, view.history.script
    low, high = history.bounds()
    for index, (account, actual) in enumerate(zip(script.accounts, view.amounts, strict=True)):
        if actual is not None and low[index] == high[index] != actual:
            changes = [
                change
                for posting, attempts in history.by_posting.items()
                if len(attempts) == 1 and history.happened(posting)
                for at, change in posting.effect
                if at == index
            ]
            touched = sum(at == index for p in history.by_posting for at, _ in p.effect)
            if changes and len(changes) == touched:
                yield account, low[index], actual, changes[-1]


@check(SIGN_CONVENTION, when=_surprises_a_lone_caller)
def normal_side_raises(view: View) -> Iterator[Mismatch]:
    for account, expected, actual, change in _surprises(view):
        if actual in (-expected, expected - 2 * change) and account.floor is None:
            yield Mismatch(
                f"a {account.normal_side} raises the {account.type} account {account.id}, and the "
                f"other side lowers it: {expected:f}",
                f"{account.id} = {actual:f}",
            )


@check(PRECISION)
def money_is_exact(view: View) -> Iterator[Mismatch]:
    script, journal = view.history.script, view.journal
    for index in view.changed:
        if _is_inexact(value := view.given[index], unit := script.units[index]):
            name = script.ids[index]
            yield Mismatch(f"{name} is an exact multiple of {unit:f}", f"{name} = {_shown(value)}")
    for entry in journal.new if journal else ():
        assert journal is not None
        for leg in entry.legs:
            unit = minor_unit(script.spec, journal.currency(entry, leg.account))
            if _is_inexact(leg.amount, unit):
                yield Mismatch(
                    f"each leg of {entry.key} is an exact multiple of {unit:f}", _shown(leg.amount)
                )


@check(PRECISION, when=_surprises_a_lone_caller)
def nothing_is_rounded(view: View) -> Iterator[Mismatch]:
    for account, expected, actual, change in _surprises(view):
        error = abs(actual - expected)
        if error <= max(abs(expected), abs(change)) * _FLOAT_ERROR:
            how = "passed through a float"
        elif actual != expected - change and _is_rounding(expected, actual):
            how = "rounded"
        else:
            continue
        yield Mismatch(f"{account.id} = {expected:f}", f"{account.id} = {actual:f}, as if {how}")


def _is_inexact(value: Any, unit: Decimal) -> bool:
    if isinstance(value, Decimal):
        return not value.is_finite() or bool(value % unit)
    return isinstance(value, float)


def _is_rounding(expected: Decimal, actual: Decimal) -> bool:
    """Is `actual` what rounding to fewer places or digits gives, and too near for chance?"""
    last_digit = actual.normalize().as_tuple().exponent
    assert isinstance(last_digit, int)
    coarser = Decimal(1).scaleb(last_digit)
    error = abs(actual - expected)
    return bool(expected % coarser) and error < coarser and error * 10 < abs(expected)


def _shown(value: Any) -> str:
    return f"the float {value!r}" if isinstance(value, float) else f"{value:f}"
