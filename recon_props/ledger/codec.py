"""A scenario as JSON data: for other processes, for saved failures and for writing reproducers."""

from __future__ import annotations

import dataclasses
import enum
import pkgutil
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from recon_props.errors import CannotRun
from recon_props.ledger.contract import Leg
from recon_props.ledger.scenario import Fault, OpenedAs, Operation, ResultOf, Scenario, Turn

Data = dict[str, Any]

#: The version of this form. What was saved in an earlier one must still be read.
FORMAT = 1

#: tag -> (type, to text, from text)
_AS_TEXT: dict[str, tuple[type, Callable[[Any], str], Callable[[str], Any]]] = {
    "decimal": (Decimal, "{:f}".format, Decimal),
    "float": (float, repr, float),
    "bytes": (bytes, bytes.hex, bytes.fromhex),
    "uuid": (UUID, str, UUID),
    "datetime": (datetime, datetime.isoformat, datetime.fromisoformat),
    "date": (date, date.isoformat, date.fromisoformat),
    "resultOf": (ResultOf, lambda result: result.key, ResultOf),
}


def to_data(scenario: Scenario) -> Data:
    return {
        "baseline": [[name, f"{amount:f}"] for name, amount in scenario.baseline.items()],
        "accounts": {name: dataclasses.asdict(kind) for name, kind in scenario.accounts.items()},
        "before": [_operation(operation) for operation in scenario.before],
        "clients": [[_operation(operation) for operation in ops] for ops in scenario.clients],
        "schedule": [[turn.actor, turn.steps] for turn in scenario.schedule],
        "seed": scenario.seed,
    }


def from_data(data: Data) -> Scenario:
    return Scenario(
        dict(data["baseline"]),
        [[_read_operation(operation) for operation in ops] for ops in data["clients"]],
        [Turn(*turn) for turn in data["schedule"]],
        {name: OpenedAs(**kind) for name, kind in data["accounts"].items()},
        [_read_operation(operation) for operation in data["before"]],
        data["seed"],
    )


def _operation(operation: Operation) -> Data:
    fields = {
        "kind": operation.kind,
        "legs": [[leg.account, leg.side, f"{leg.amount:f}"] for leg in operation.legs],
        "key": operation.key,
        "fault": operation.fault and [operation.fault.kind, operation.fault.at],
        "name": operation.name,
        "args": [encode(value) for value in operation.args],
        "kwargs": {name: encode(value) for name, value in operation.kwargs},
    }
    return {name: value for name, value in fields.items() if value}


def _read_operation(data: Data) -> Operation:
    return Operation(
        data["kind"],
        tuple(Leg(name, side, Decimal(amount)) for name, side, amount in data.get("legs", ())),
        data.get("key"),
        Fault(*data["fault"]) if "fault" in data else None,
        data.get("name", ""),
        tuple(map(_decode, data.get("args", ()))),
        tuple((name, _decode(value)) for name, value in data.get("kwargs", {}).items()),
    )


def encode(value: Any) -> Any:
    """An argument of a `call`. What is not plain JSON is an object whose first key is its tag."""
    kind = type(value)
    if value is None or kind in (bool, int, str):
        return value
    if kind is list:
        return [encode(item) for item in value]
    if kind is tuple:
        return {"tuple": [encode(item) for item in value]}
    if kind is dict:
        return {"dict": [[encode(key), encode(item)] for key, item in value.items()]}
    for tag, (known, write, _) in _AS_TEXT.items():
        if kind is known:
            return {tag: write(value)}
    name = f"{kind.__module__}:{kind.__qualname__}"
    if "<locals>" not in name and isinstance(value, enum.Enum):
        return {"enum": name, "value": encode(value.value)}
    if "<locals>" not in name and dataclasses.is_dataclass(value):
        given = [field.name for field in dataclasses.fields(value) if field.init]
        return {"dataclass": name, "fields": {key: encode(getattr(value, key)) for key in given}}
    raise CannotRun(
        f"{value!r} cannot be written into a reproducer. Pass numbers, text, Decimals, dates, "
        "UUIDs, lists, tuples, dicts, or enums and dataclasses defined at a module's top."
    )


def _decode(data: Any) -> Any:
    if isinstance(data, list):
        return [_decode(item) for item in data]
    if not isinstance(data, dict):
        return data
    if "tuple" in data:
        return tuple(_decode(data["tuple"]))
    if "dict" in data:
        return {_decode(key): _decode(item) for key, item in data["dict"]}
    if "enum" in data and issubclass(kind := pkgutil.resolve_name(data["enum"]), enum.Enum):
        return kind(_decode(data["value"]))
    if "dataclass" in data and dataclasses.is_dataclass(
        made := pkgutil.resolve_name(data["dataclass"])
    ):
        return made(**{key: _decode(item) for key, item in data["fields"].items()})  # type: ignore[operator]
    ((tag, text),) = data.items()
    return _AS_TEXT[tag][2](text)
