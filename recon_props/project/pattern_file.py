"""A pattern that a project declares, as plain data."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from recon_props.ledger.contract import Side

#: An account, a side, and the least and the greatest amount.
LegRange = tuple[str, Side, Decimal, Decimal]


@dataclass(frozen=True)
class Step:
    """One operation. The legs of a transfer share one amount, and so do steps with one key."""

    kind: Literal["transfer", "post", "reverse", "read"]
    legs: tuple[LegRange, ...] = ()
    key: str | None = None
    account: str | None = None


@dataclass(frozen=True)
class PatternFile:
    id: str
    targets: str
    stresses: tuple[str, ...]
    baseline: dict[str, Decimal]
    clients: tuple[tuple[Step, ...], ...]
    faults: tuple[str, ...]
    where: str
