"""Holds one schedule's views against the checks, and keeps the first finding of each."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from recon_props.checks import invariants, outcomes
from recon_props.checks.check import CANONICAL, TIME, Mismatch
from recon_props.checks.stamps import Stamps
from recon_props.ledger.history import History
from recon_props.ledger.view import View

SET_UP, RACE, REST = "set-up", "race", "rest"

_OF_A_VIEW = (
    invariants.money_is_exact,
    invariants.debits_equal_credits,
    invariants.no_overdraft,
    invariants.money_is_conserved,
    outcomes.exactly_once,
)
#: These two name the cause of a balance that `exactly_once` rejects, and fail only with it.
_WITH_CAUSES = (invariants.normal_side_raises, invariants.nothing_is_rounded, *_OF_A_VIEW)


@dataclass(frozen=True)
class Finding:
    """A check that failed in one schedule."""

    check: str
    expected: str
    actual: str
    phase: str
    #: The step that broke it, from 1; 0 before the clients start.
    step: int
    #: The state that the check saw, ready for JSON.
    snapshot: dict[str, Any]


class Judge:
    def __init__(self, history: History) -> None:
        self.findings: dict[str, Finding] = {}
        #: The local checks that applied to some view.
        self.checked: set[str] = set()
        self.stamps = Stamps(history)
        self.phase = SET_UP
        self.step = 0
        self.view: View | None = None

    @property
    def blocked(self) -> bool:
        return bool(self.findings) and any(check in CANONICAL for check in self.findings)

    def look(self, view: View, elapsed: float) -> None:
        self.view = view
        for check in _OF_A_VIEW:
            if (check.when is None or check.when(view)) and next(check.function(view), None):
                for each in _WITH_CAUSES:
                    if each.when is None or each.when(view):
                        self.note(each.id, each.function(view))
                break
        if view.journal is not None:
            self.note(TIME, self.stamps.authoritative_time(view, elapsed))

    def rest(self) -> None:
        if self.stamps.sources:
            self.note(TIME, self.stamps.in_order())

    def note(self, check: str, mismatches: Iterable[Mismatch]) -> None:
        for mismatch in mismatches:
            if check not in self.findings:
                expected, actual = str(mismatch.expected), str(mismatch.actual)
                state = snapshot(self.view)
                self.findings[check] = Finding(
                    check, expected, actual, self.phase, self.step, state
                )
            return


def snapshot(view: View | None) -> dict[str, Any]:
    """A balance or a journal that a lock hid is null."""
    if view is None:
        return {"accounts": [], "entries": None}
    accounts = [
        {
            "id": account.id,
            "type": account.type,
            "currency": account.currency,
            "floor": None if account.floor is None else f"{account.floor:f}",
            "balance": None if balance is None else f"{balance:f}",
        }
        for account, balance in zip(view.history.script.accounts, view.amounts, strict=True)
    ]
    entries = view.journal and [
        {
            "key": str(entry.key),
            "recordedAt": entry.recorded_at and entry.recorded_at.isoformat(),
            "legs": [
                {"account": str(leg.account), "side": leg.side, "amount": _plain(leg.amount)}
                for leg in entry.legs
            ],
        }
        for entry in view.journal.entries
    ]
    return {"accounts": accounts, "entries": entries}


def _plain(amount: Any) -> str:
    return str(amount) if isinstance(amount, int | float) else f"{amount:f}"
