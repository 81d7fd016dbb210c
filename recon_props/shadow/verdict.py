"""A turn's verdict, as Python sees it and as it is stored."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]

GREEN, AMBER, RED = "green", "amber", "red"
NO_DATA = "no data"
#: Lists in a verdict hold this many of the largest; the counts beside them are whole.
LISTED = 100


def worst(statuses: Iterable[str]) -> str:
    return max(statuses, key=(GREEN, AMBER, RED).index, default=GREEN)


def _camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.title() for word in rest)


@dataclass(frozen=True)
class Reconciliation:
    """The verdict on one turn. `status` is green, amber or red; with the flag off, `no data`."""

    turn: int | None
    generated_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat())
    status: str = NO_DATA
    entries_checked: int = 0
    trial_balance: Json = field(default_factory=dict)
    stock_vs_flow: Json = field(default_factory=dict)
    money_supply: Json = field(default_factory=dict)
    unattributed: list[Json] = field(default_factory=list)
    rates: list[Json] = field(default_factory=list)
    #: Why the checks did not run, if they did not.
    error: str | None = None

    def to_dict(self) -> Json:
        return {_camel(each.name): getattr(self, each.name) for each in fields(self)}

    @classmethod
    def from_dict(cls, stored: Json) -> "Reconciliation":
        return cls(**{each.name: stored[_camel(each.name)] for each in fields(cls)})

    @classmethod
    def failed(cls, turn: int | None, error: str) -> "Reconciliation":
        """Checks that did not run have shown nothing to be right, so each is red."""
        return cls(
            turn,
            status=RED,
            trial_balance={"status": RED, "unbalancedCount": 0, "findings": []},
            stock_vs_flow={"status": RED, "skipped": True, "divergentCount": 0, "findings": []},
            money_supply={"status": RED, "findings": [], "unmatched": []},
            error=error,
        )
