"""A project's own rules as checks, and what they let a ledger refuse."""

from __future__ import annotations

import inspect
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from functools import partial

from recon_props.checks.check import CANONICAL, Check, Mismatch, full_id
from recon_props.checks.outcomes import Room
from recon_props.errors import CannotRun
from recon_props.ledger.adapter import Raised, broke, defined_at
from recon_props.ledger.contract import Entry, Leg
from recon_props.ledger.history import ACKNOWLEDGED, LOST, REFUSED
from recon_props.ledger.journal import Journal, exact
from recon_props.ledger.script import ZERO, Posting, Script, minor_unit
from recon_props.ledger.view import Unseen, View
from recon_props.project.rules import Bound, Expression, Rules


class LocalRules:
    def __init__(self, rules: Rules, coded: Sequence[Check]) -> None:
        for own in coded:
            if own.id in CANONICAL:
                raise CannotRun(
                    f"{defined_at(own.function)}: {own.id} is canonical and cannot be redefined. "
                    "Give the check an id of its own."
                )
            if inspect.iscoroutinefunction(own.function) or inspect.isasyncgenfunction(
                own.function
            ):
                raise CannotRun(f"{defined_at(own.function)}: a check cannot be async. Use def.")
        self.rules = rules
        self.coded = list(coded)
        #: Rules that say nothing of what they will accept, so that we can only try them.
        self._opaque = [
            *(Check(full_id(e.id), partial(_expression, e)) for e in rules.expressions),
            *coded,
        ]
        self.checks = [Check(full_id(b.id), partial(_bound, b)) for b in rules.bounds]
        self.checks += self._opaque
        self.ids = list(dict.fromkeys(own.id for own in self.checks))
        #: The largest posting in each currency.
        self.most: dict[str, Decimal] = {}
        for bound in rules.bounds:
            for currency in rules.spec.currencies:
                if bound.subject == "amount" and bound.currency in (None, currency):
                    top = bound.highest(minor_unit(rules.spec, currency))
                    if top is not None and top > 0:
                        self.most[currency] = min(top, self.most.get(currency, top))

    def may_refuse(self, view: View, posting: Posting, room: Room) -> bool:
        """Could `posting` break a rule, with its accounts anywhere within `room`?"""
        script = view.history.script
        for bound in self.rules.bounds:
            if any(_posting_breaks(bound, script, posting.legs)):
                return True
            for (index, change), limits in zip(posting.effect, room, strict=True):
                if bound.subject == "balance" and bound.covers(script.accounts[index]):
                    mine = index < script.own
                    if mine and not all(bound.allows(limit + change) for limit in limits):
                        return True
        imagined = [_imagine(view, posting, room, end) for end in (0, 1)] if self._opaque else []
        try:
            return any(judge(own, other)[1] for own in self._opaque for other in imagined)
        except CannotRun:
            return True


def judge(own: Check, view: View) -> tuple[bool, Mismatch | None]:
    """Did the check apply to this view, and what did it find?"""
    try:
        if own.when is not None and not own.when(view):
            return False, None
        found = own.function(view)
        if isinstance(found, bool):
            return True, None if found else Mismatch(_says(own), "it does not hold")
        first = found if isinstance(found, Mismatch | None) else next(iter(found), None)
        if not isinstance(first, Mismatch | None):
            raise TypeError(f"it gave {first!r}")
        return True, first
    except Unseen:
        return False, None
    except AssertionError as error:
        raised = Raised.of(error)
        return True, Mismatch(_says(own), raised.message or str(raised))
    except Exception as error:
        way_out = "A check yields Mismatch(expected, actual) or asserts; it may not raise."
        raise broke(f"the check {own.id}", error, own.function, way_out) from None


def _says(own: Check) -> str:
    return (inspect.getdoc(own.function) or f"{own.id} holds").partition("\n")[0]


def _places(amount: Decimal) -> int:
    exponent = amount.normalize().as_tuple().exponent
    return max(0, -exponent) if isinstance(exponent, int) else 0


def _posting_breaks(bound: Bound, script: Script, legs: Sequence[Leg]) -> Iterator[str]:
    accounts = {
        x: script.accounts[script.index[x.account]] for x in legs if x.account in script.index
    }
    if not any(bound.covers(account) for account in accounts.values()):
        return
    if bound.subject == "legs" and not bound.allows(len(legs)):
        yield f"has {len(legs)} legs"
    totals: dict[str, Decimal] = {}
    for leg in legs:
        currency = accounts.get(leg, next(iter(accounts.values()))).currency
        if bound.currency in (None, currency):
            amount = exact(leg.amount)
            if bound.subject == "places" and not bound.allows(_places(amount)):
                yield f"has a leg of {amount:f}"
            if leg.side == "debit":
                totals[currency] = totals.get(currency, ZERO) + amount
    for currency, total in totals.items():
        if bound.subject == "amount" and not bound.allows(total):
            yield f"is for {total:f} {currency}"


def _bound(bound: Bound, view: View) -> Iterator[Mismatch]:
    history = view.history
    if bound.subject == "balance":
        covered = [(a, balance) for a, balance in view.balances() if bound.covers(a)]
        if not covered:
            raise Unseen
        for account, balance in covered:
            if not bound.allows(balance):
                yield Mismatch(bound.text, f"{account.id} = {balance:f}")
        return
    done: Iterable[Posting | Entry] = [
        attempt.posting
        for attempt in history.attempts
        if attempt.outcome == ACKNOWLEDGED and attempt.posting and attempt.posting.balanced
        if not attempt.posting.funds
    ]
    for posting in [*done, *(view.entries if view.journal else ())]:
        for fault in _posting_breaks(bound, history.script, posting.legs):
            yield Mismatch(bound.text, f"{posting.key} {fault}")


def _expression(expression: Expression, view: View) -> Iterator[Mismatch]:
    if not expression.holds(view.accounts, view.entries if expression.uses_entries else ()):
        shown = ", ".join(f"{a.id} = {balance:f}" for a, balance in list(view.balances())[:8])
        yield Mismatch(expression.text, f"{expression.source} is false with {shown}")


def _imagine(view: View, posting: Posting, room: Room, end: int) -> View:
    """The view if `posting` had gone through, from the low (0) or the high (1) end of `room`."""
    history = view.history
    amounts = list(history.bounds()[end])
    for (index, change), limits in zip(posting.effect, room, strict=True):
        amounts[index] = limits[end] + change
    journal = Journal(history.script)
    done = [p for p in history.by_posting if history.outcomes(p) - {REFUSED, LOST} or p is posting]
    journal.update([Entry(p.key, p.legs) for p in done])
    return View(view.ledger, True, history, amounts, amounts, True, journal)
