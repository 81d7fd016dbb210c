"""The shadow ledger's settings: keywords first, then `[tool.recon-props.shadow]`."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from recon_props.errors import CannotRun
from recon_props.project.root import PYPROJECT
from recon_props.shadow.fields import FIELDS
from recon_props.shadow.money import EXACT, LARGEST, rounded

FLAG = "RECON_PROPS_LEDGER_SHADOW"
_SWITCH = dict.fromkeys(("1", "true", "on", "yes"), True) | dict.fromkeys(
    ("0", "false", "off", "no"), False
)


@dataclass(frozen=True)
class Settings:
    enabled: bool = True
    tolerance: Decimal = Decimal("0.01")
    reasons: Mapping[str, str] = field(default_factory=dict)
    closed_reasons: tuple[str, ...] = ()
    one_sided: tuple[str, ...] = ()
    columns: Mapping[str, str] = field(default_factory=dict)


# These are checked by hand because the emitting side must stay light to import.
def _flag(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("Give true or false")
    return value


def _tolerance(value: object) -> Decimal:
    amount = EXACT.create_decimal(str(value).strip())
    if not amount.is_finite() or not 0 <= amount <= LARGEST:
        raise ValueError('Give an amount of zero or more, such as "0.01"')
    return rounded(amount)


def _names(value: object) -> tuple[str, ...]:
    if not isinstance(value, list | tuple | set | frozenset) or not all(
        isinstance(name, str) for name in value
    ):
        raise ValueError('Give a list of names, such as ["tax"]')
    return tuple(sorted(value))


def _table(value: object) -> dict[str, str]:
    if not isinstance(value, Mapping) or not all(
        isinstance(name, str) and name for pair in value.items() for name in pair
    ):
        raise ValueError('Give a table of names, such as {name = "other"}')
    return dict(value)


def _reasons(value: object) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for row_type, reason in _table(value).items():
        if reasons.setdefault(row_type.lower(), reason) != reason:
            raise ValueError(f"Row types match in any letter case, so give {row_type} one reason")
    return reasons


def _columns(value: object) -> dict[str, str]:
    columns = _table(value)
    if unknown := columns.keys() - FIELDS:
        raise ValueError(f"{min(unknown)} is not one of our fields: {', '.join(FIELDS)}")
    return columns


_READERS: dict[str, Callable[[object], Any]] = {
    "enabled": _flag,
    "tolerance": _tolerance,
    "reasons": _reasons,
    "closed_reasons": _names,
    "one_sided": _names,
    "columns": _columns,
}


def read_settings(table: object, keywords: Mapping[str, object]) -> Settings:
    if not isinstance(table, dict):
        raise CannotRun(f"{PYPROJECT}: write the settings under [tool.recon-props.shadow].")
    values = _read(table, f"{PYPROJECT}: [tool.recon-props.shadow]")
    values |= _read(keywords, "ShadowLedger:")
    if switch := os.environ.get(FLAG, "").strip().lower():
        if switch not in _SWITCH:
            raise CannotRun(f"{FLAG} is {switch!r}. Set it to 0 or 1.")
        values["enabled"] = _SWITCH[switch]
    return Settings(**values)


def _read(given: Mapping[str, object], where: str) -> dict[str, Any]:
    values = {}
    for key, value in given.items():
        name = key.replace("-", "_")
        if name not in _READERS:
            known = ", ".join(_READERS).replace("_", "-")
            raise CannotRun(f"{where} {key} is not a setting. The settings are {known}.")
        if value is not None:
            try:
                values[name] = _READERS[name](value)
            except ValueError as error:
                raise CannotRun(f"{where} {key} is {value!r}. {error}.") from None
    return values
