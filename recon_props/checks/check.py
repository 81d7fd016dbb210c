"""What a check is, and the ids of the canonical ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from recon_props.errors import CannotRun

if TYPE_CHECKING:
    from recon_props.ledger.view import View

SIGN_CONVENTION = "LEDGER-SIGN-CONVENTION"
PRECISION = "LEDGER-MONETARY-PRECISION"
DOUBLE_ENTRY = "LEDGER-DOUBLE-ENTRY"
NON_NEGATIVE = "LEDGER-NON-NEGATIVE-BALANCE"
TIME = "LEDGER-AUTHORITATIVE-TIME"
CONSERVATION = "LEDGER-CONSERVATION"
EXACTLY_ONCE = "OUTCOME-EXACTLY-ONCE"
PROGRESS = "OUTCOME-PROGRESS"

#: The most specific first: a flipped sign also breaks conservation, but not the other way round.
INVARIANTS = (SIGN_CONVENTION, PRECISION, DOUBLE_ENTRY, NON_NEGATIVE, TIME, CONSERVATION)
CANONICAL = (*INVARIANTS, EXACTLY_ONCE, PROGRESS)
LOCAL = "LEDGER-LOCAL-"


@dataclass(frozen=True, slots=True)
class Mismatch:
    expected: Any
    actual: Any


@dataclass(frozen=True)
class Check:
    id: str
    function: Callable[[View], Any]
    when: Callable[[View], object] | None = None

    def __call__(self, view: View) -> Any:
        return self.function(view)


def full_id(name: str) -> str:
    """`BR-0003` is short for `LEDGER-LOCAL-BR-0003`."""
    return name if name in CANONICAL or name.startswith(LOCAL) else LOCAL + name


def specificity(check_id: str) -> tuple[int, str]:
    return CANONICAL.index(check_id) if check_id in CANONICAL else len(CANONICAL), check_id


def check(
    id: str, when: Callable[[View], object] | None = None
) -> Callable[[Callable[[View], Any]], Check]:
    """Make a check of a function of the view that yields `Mismatch(expected, actual)`, or asserts.

    It is checked after every step at which `when(view)` holds.
    """
    if not isinstance(id, str) or not id:
        raise CannotRun('@check needs an id, as in @check("BR-0003").')
    return lambda function: Check(full_id(id), function, when)
