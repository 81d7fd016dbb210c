"""The `ledger` block of business-rules.md, and its agreement with the adapter's spec."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from recon_props.errors import CannotRun
from recon_props.ledger.contract import Side
from recon_props.ledger.spec import MAX_PLACES, STANDARD_SIDES, AccountType, LedgerSpec, TimeSource
from recon_props.project.markdown import Document
from recon_props.project.yaml_blocks import LOWER, Shape, find_blocks


def _side_alone(given: Any) -> Any:
    return given if isinstance(given, dict) else {"normalSide": given}


def _names_alone(given: Any) -> Any:
    if isinstance(given, list):
        return {str(name): STANDARD_SIDES.get(str(name).lower()) for name in given}
    return given


def _has_places(given: Any) -> Any:
    if given is None or isinstance(given, list):
        raise ValueError("give each currency its decimal places, as in {USD: 2}")
    return given


class _Type(Shape):
    normal_side: Annotated[Side, LOWER]
    credit_limit: Decimal = Field(Decimal(0), ge=0)


_Places = Annotated[int, Field(ge=0, le=MAX_PLACES), BeforeValidator(_has_places)]
_Types = dict[str, Annotated[_Type, BeforeValidator(_side_alone)]]


class _Ledger(Shape):
    currencies: Annotated[dict[str, _Places], BeforeValidator(_has_places)] = Field(
        {}, min_length=1
    )
    account_types: Annotated[_Types, BeforeValidator(_names_alone)] = Field({}, min_length=1)
    overdraft: bool = False
    idempotent: bool = True
    time_source: Annotated[TimeSource | None, LOWER] = None


def merged_spec(document: Document, spec: LedgerSpec | None) -> LedgerSpec:
    """What the block says, with the rest from the adapter's `spec` or from the defaults."""
    blocks = find_blocks(document, "ledger")
    if not blocks:
        return spec or LedgerSpec()
    block, *others = blocks
    if others:
        others[0].refuse((), f"`ledger` is also declared at {block.where()}. Keep one block.")
    ledger = block.read(_Ledger)
    values = {name: getattr(ledger, name) for name in sorted(ledger.model_fields_set)}
    if ledger.account_types:
        values["account_types"] = {
            name: AccountType(kind.normal_side, kind.credit_limit)
            for name, kind in ledger.account_types.items()
        }
    if spec is None:
        return LedgerSpec(**values)
    for name, value in values.items():
        own = getattr(spec, name)
        if own is not None and _folded(own) != _folded(value):
            raise CannotRun(
                f"{block.where(name)}: the ledger block gives {name} as {_show(value)}, but the "
                f"adapter's spec has {_show(own)}. Make the two agree, or declare it in one place."
            )
    return LedgerSpec(**{**vars(spec), "time_source": spec.time_source or ledger.time_source})


def _folded(value: object) -> object:
    if isinstance(value, Mapping):
        return {name.casefold(): each for name, each in value.items()}
    return value


def _show(value: object) -> str:
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{name}: {_show(each)}" for name, each in value.items()) + "}"
    if isinstance(value, AccountType):
        limit = f" with a limit of {value.credit_limit}" if value.credit_limit else ""
        return value.normal_side + limit
    return str(value)
