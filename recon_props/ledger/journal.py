"""The journal as the observer has seen it, summed as it grows."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from types import CoroutineType
from typing import Any

from recon_props.ledger.contract import Entry
from recon_props.ledger.script import ZERO, Script


class BadValue(Exception):
    """The adapter gave something that is neither money nor an entry."""


def exact(value: Any) -> Decimal:
    """A number of the ledger's as a Decimal. A float is wrong, but other checks can go on."""
    if isinstance(value, Decimal):
        return value if value.is_finite() else ZERO
    if isinstance(value, float):
        return exact(Decimal(repr(value)))
    if isinstance(value, int) and not isinstance(value, bool):
        return Decimal(value)
    if isinstance(value, CoroutineType):
        value.close()
        raise BadValue(f"{value.__qualname__}() with no await before it")
    raise BadValue(f"{value!r} where an amount should be")


class Journal:
    def __init__(self, script: Script) -> None:
        self._script = script
        self.entries: list[Entry] = []
        #: The entries that the last view did not have.
        self.new: Sequence[Entry] = ()
        #: Was an earlier entry changed, moved or removed?
        self.rewritten = False
        #: What each of the script's accounts should hold, by index.
        self.sums = [ZERO] * len(script.accounts)
        #: Debits less credits of accounts that the ledger keeps for itself, by currency.
        self.elsewhere: dict[str, Decimal] = {}

    def update(self, entries: list[Entry]) -> None:
        known = len(self.entries)
        self.rewritten = entries[:known] != self.entries
        if self.rewritten:
            known, self.sums, self.elsewhere = 0, [ZERO] * len(self.sums), {}
        self.entries, self.new = entries, entries[known:]
        index, accounts, sums = self._script.index, self._script.accounts, self.sums
        for entry in self.new:
            if not isinstance(entry, Entry):
                raise BadValue(f"{entry!r} where an Entry should be")
            if entry.recorded_at is not None and not isinstance(entry.recorded_at, datetime):
                raise BadValue(f"{entry.recorded_at!r} as recorded_at, where a datetime should be")
            for leg in entry.legs:
                if getattr(leg, "side", None) not in ("debit", "credit"):
                    raise BadValue(f'{leg!r} where a Leg with side "debit" or "credit" should be')
                amount, at = exact(leg.amount), index.get(leg.account)
                if at is not None:
                    sums[at] += amount if leg.side == accounts[at].normal_side else -amount
                else:
                    currency = self.currency(entry, leg.account)
                    signed = amount if leg.side == "debit" else -amount
                    self.elsewhere[currency] = self.elsewhere.get(currency, ZERO) + signed

    def currency(self, entry: Entry, account: str) -> str:
        """An account that we did not open is taken to share the currency of the entry's others."""
        script = self._script
        for name in (account, *(leg.account for leg in entry.legs)):
            if name in script.index:
                return script.accounts[script.index[name]].currency
        return next(iter(script.spec.currencies))
