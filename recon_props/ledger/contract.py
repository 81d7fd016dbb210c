"""The values that pass between an adapter and the simulator."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Literal

Side = Literal["debit", "credit"]

#: The most clients that may call a ledger at once. Each is a real thread.
MAX_CLIENTS = 1000


class Rejected(Exception):
    """A final refusal: the ledger did not do what was asked, and never will for this request."""


@dataclass(frozen=True, slots=True)
class Account:
    """An account to open. `floor` is 0, minus its credit limit, or `None` for no limit."""

    id: str
    type: str = "liability"
    currency: str = "USD"
    normal_side: Side = "credit"
    floor: Decimal | None = Decimal(0)


@dataclass(frozen=True, slots=True)
class Leg:
    """A positive amount on one side of one account."""

    account: str
    side: Side
    amount: Decimal

    @property
    def signed(self) -> Decimal:
        """The amount, positive for a debit."""
        return self.amount if self.side == "debit" else -self.amount


@dataclass(frozen=True, slots=True, init=False)
class Transaction:
    """A request to post `legs` once, however often `key` is sent."""

    key: str
    legs: tuple[Leg, ...]

    def __init__(self, key: str, legs: Iterable[Leg]) -> None:
        object.__setattr__(self, "key", key)
        object.__setattr__(self, "legs", tuple(legs))


@dataclass(frozen=True, slots=True, init=False)
class Entry:
    """A committed posting, as the journal holds it."""

    key: str
    legs: tuple[Leg, ...]
    recorded_at: datetime | None

    def __init__(self, key: str, legs: Iterable[Leg], recorded_at: datetime | None = None) -> None:
        object.__setattr__(self, "key", key)
        object.__setattr__(self, "legs", tuple(legs))
        object.__setattr__(self, "recorded_at", recorded_at)
