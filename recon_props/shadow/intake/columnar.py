"""Reads Parquet, whatever types its writer chose for the columns."""

import re
from collections.abc import Mapping
from pathlib import Path

import duckdb

from recon_props.errors import CannotRun
from recon_props.shadow.database import MONEY, Database, parquet
from recon_props.shadow.fields import Layout, lacking, match
from recon_props.shadow.intake.rules import Source

#: Below these, a whole number is written the same as an integer and as a float.
_FLOATS = {"DOUBLE": 2**53, "FLOAT": 2**24}
_EXACT = re.compile(r"U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DECIMAL\([0-9]+,([0-9]|1[0-8])\)")


def plain_source(
    db: Database, path: Path, layout: Layout, columns: Mapping[str, str]
) -> Source | None:
    """With numbers as decimals, if their types fit one with no more than a float's rounding."""
    found = _columns(db, path, layout, columns)
    cells = {field: _text(*column) for field, column in found.items()}
    for field in layout.numbers:
        column, sql_type = found[field]
        if sql_type not in _FLOATS and not _EXACT.fullmatch(sql_type):
            return None
        cells[field] = f"{cells[field] if sql_type in _FLOATS else column}::{MONEY}"
    return Source(_relation(path, cells), columns, typed=True)


def text_relation(db: Database, path: Path, layout: Layout, columns: Mapping[str, str]) -> str:
    cells = {}
    for field, (column, sql_type) in _columns(db, path, layout, columns).items():
        cells[field] = text = _text(column, sql_type)
        if field in layout.numbers and sql_type in _FLOATS:
            cells[field] = f"coalesce(try_cast({text} AS {MONEY})::VARCHAR, {text})"
    return _relation(path, cells)


def _columns(
    db: Database, path: Path, layout: Layout, columns: Mapping[str, str]
) -> dict[str, tuple[str, str]]:
    """For each field, its column in SQL and that column's type."""
    try:
        types = {row[0]: row[1] for row in db.rows(f"DESCRIBE FROM {parquet(path)}")}
    except duckdb.Error:
        raise CannotRun(f"{path.name} is not a whole Parquet file. Export it again.") from None
    found = match(layout, types, columns, path.name)
    if problem := lacking(layout, found, columns):
        raise CannotRun(f"{path.name}: {problem}")
    return dict.fromkeys(layout.fields, ("NULL", "INTEGER")) | {
        field: ('"' + name.replace('"', '""') + '"', types[name]) for field, name in found.items()
    }


def _text(column: str, sql_type: str) -> str:
    text = f"{column}::VARCHAR"
    if sql_type not in _FLOATS:
        return text
    # pandas makes floats of a column of ids that has a gap, and NaN of the gap.
    return f"""CASE WHEN isnan({column}) THEN NULL
        WHEN {column} = floor({column}) AND abs({column}) < {_FLOATS[sql_type]}
        THEN {column}::BIGINT::VARCHAR ELSE {text} END"""


def _relation(path: Path, cells: Mapping[str, str]) -> str:
    named = ", ".join(f'{cell} AS "{field}"' for field, cell in cells.items())
    return f"(SELECT file_row_number + 1 AS line, {named} FROM {parquet(path)})"
