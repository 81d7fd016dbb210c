"""Turns the application's rows and entries into lines for the spool. They are judged later."""

import json
import sys
from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from enum import Enum
from json.encoder import encode_basestring_ascii as quoted
from pathlib import Path
from typing import Any

from recon_props.shadow.fields import ROWS, SYSTEM_KINDS
from recon_props.shadow.money import as_given

#: Past this a row is no money row, and DuckDB would refuse the whole spool for its sake.
MAX_LINE = 1 << 20
#: A line is a JSON array of these: the fields of a row, then what only the spool has.
SPOOLED = (*ROWS.fields, "leg", "legs", "unreadable")


def _text(value: object) -> str | None:
    return _text(value.value) if isinstance(value, Enum) else as_given(value)


def _line(values: list[Any]) -> bytes:
    # This runs for each row inside the application, so the usual types go without a call.
    cells = [
        quoted(value)
        if (kind := type(value)) is str
        else "null"
        if value is None
        else f'"{value!s}"'
        if kind is int or kind is Decimal
        else f'"{as_given(value)}"'
        if kind is float
        else f'"{value.isoformat()}"'
        if kind is datetime
        else quoted(_text(value) or "")
        for value in values
    ]
    line = f"[{','.join(cells)}]\n"
    if len(line) > MAX_LINE:
        raise ValueError(f"it is over the limit of {MAX_LINE:,} bytes")
    return line.encode()


def _mapping(given: Any, noun: str) -> Mapping[str, Any]:
    if isinstance(given, Mapping):
        return given
    if hasattr(given, "keys"):  # sqlite3.Row
        return dict(given)
    raise TypeError(f"{noun} must be a mapping, and this is of type {type(given).__name__}")


class Encoder:
    def __init__(self, columns: Mapping[str, str], root: Path) -> None:
        self._keys = [columns.get(field, field) for field in ROWS.fields]
        self._root = root
        self._files: dict[str, str] = {}

    def site(self) -> str:
        """The line that called our caller. A file in the project is named from its root."""
        try:
            caller = sys._getframe(2)
        except ValueError:  # called straight from C, as by atexit
            return ""
        file = caller.f_code.co_filename
        if (short := self._files.get(file)) is None:
            short = self._files[file] = file.removeprefix(f"{self._root}/")
        return f"{short}:{caller.f_lineno}"

    def row(self, row: Any, site: str) -> bytes:
        try:
            values = list(
                map((row if type(row) is dict else _mapping(row, "a row")).get, self._keys)
            )
            values[-1] = values[-1] or site
            return _line(values)
        except Exception as error:
            return unreadable(error, site, row)

    def entry(self, entry: Any, site: str) -> bytes:
        """A line for each leg, which looks like a row with no counterparty."""
        try:
            entry = _mapping(entry, "an entry")
            shared = {field: entry.get(field) for field in ("id", "_id", "turn", "createdAt")}
            shared["type"] = entry.get("type") or entry.get("txType")
            shared["emitSite"] = entry.get("emitSite") or site
            legs = [_leg(_mapping(leg, "a leg")) for leg in entry.get("legs") or ()]
            if not legs:
                raise ValueError("the entry has no legs")
            named = {leg["currencyCode"] for leg in legs} - {None}
            usual = entry.get("currencyCode") or (named.pop() if len(named) == 1 else None)
            lines = []
            for number, leg in enumerate(legs, 1):
                line = shared | leg | {"leg": number, "legs": len(legs)}
                line["currencyCode"] = line["currencyCode"] or usual
                lines.append(_line(list(map(line.get, SPOOLED))))
            return b"".join(lines)
        except Exception as error:
            return unreadable(error, site, entry)


def _leg(leg: Mapping[str, Any]) -> dict[str, Any]:
    account, currency = str(leg.get("account")), _text(leg.get("currencyCode"))
    kind, _, ref = account.partition(":")
    if kind not in SYSTEM_KINDS:
        ref, _, own = ref.rpartition(":")
        if not (kind and ref and own):
            raise ValueError(f"the account {account!r} is not kind:ref:currency")
        if currency and currency.upper() != own.upper():
            raise ValueError(f"a leg in {currency} is on the account {account}")
        currency = own
    return {
        "subjectType": kind,
        "subjectId": ref,
        "currencyCode": currency,
        "amount": leg.get("amount"),
        "anchorAmount": leg.get("anchorAmount"),
    }


def described(error: BaseException) -> str:
    try:
        return str(error) or type(error).__name__
    except Exception:
        return type(error).__name__


def unreadable(error: Exception, site: str, given: object = None) -> bytes:
    """A line that stands in for a row that could not be taken, so that the verdict counts it."""
    known: dict[str, Any] = {"emitSite": site, "unreadable": described(error)[:500]}
    if type(given) is dict:
        for field in ("id", "turn", "type"):
            if type(value := given.get(field)) is str or (type(value) is int and value < 2**63):
                known[field] = str(value)[:200]
    return json.dumps(list(map(known.get, SPOOLED))).encode() + b"\n"
