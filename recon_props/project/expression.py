"""A rule's `Check`: a Python expression over accounts and entries, run within a budget."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from decimal import Context, DivisionByZero, localcontext
from typing import Any

from recon_props.errors import CannotRun
from recon_props.ledger.contract import Entry
from recon_props.project.compiler import Compiled, compile_check

#: Items that one evaluation may walk: three nested loops over a hundred entries.
MAX_ITEMS = 2_000_000
#: Our own, since a ledger may change its thread's. Products of 64-bit amounts stay exact.
_CONTEXT = Context(prec=100, Emax=999_999, Emin=-999_999)


@dataclass(frozen=True)
class Expression:
    """Plain data, and so picklable: each process compiles `source` once."""

    id: str
    text: str
    source: str
    where: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        try:
            compile_check(self.source)
        except ValueError as error:
            raise self._error(f"cannot be used: {error}") from None

    @property
    def compiled(self) -> Compiled:
        return compile_check(self.source)

    @property
    def uses_entries(self) -> bool:
        return self.compiled.uses_entries

    def holds(self, accounts: Iterable[Any], entries: Iterable[Entry] | None) -> bool:
        """Raises `CannotRun` if there is no answer, since either answer would be a guess."""
        left = MAX_ITEMS

        def spend(items: Iterable[Any]) -> tuple[Any, ...]:
            nonlocal left
            walked = tuple(items)
            if (left := left - len(walked)) < 0:
                raise self._error(
                    f"walks over {MAX_ITEMS:,} items at one step. Nest fewer loops, "
                    "or write a @check function"
                )
            return walked

        try:
            with localcontext(_CONTEXT):
                return self.compiled.run(tuple(accounts), tuple(entries or ()), spend)
        except DivisionByZero:
            raise self._error("divides by zero. Guard the division with `if`") from None
        except ArithmeticError:
            raise self._error(
                "has arithmetic with no answer, such as 0 / 0. Guard it with `if`"
            ) from None
        except (TypeError, ValueError) as error:
            raise self._error(f"has no answer ({error}). Guard that case with `if`") from None

    def _error(self, what: str) -> CannotRun:
        end = "" if what.endswith((".", "?")) else "."
        return CannotRun(f"{self.where}: the Check of {self.id} {what}{end}".removeprefix(": "))
