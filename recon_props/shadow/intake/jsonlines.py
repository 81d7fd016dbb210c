"""Reads JSON Lines: quickly in DuckDB if the file is plain, else a line at a time."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from recon_props.errors import CannotRun
from recon_props.shadow.database import MONEY, Database, file_list, struct
from recon_props.shadow.fields import Layout, match
from recon_props.shadow.intake import rules
from recon_props.shadow.intake.lines import Place, lines, top
from recon_props.shadow.intake.rules import Source
from recon_props.shadow.intake.staging import Record

#: How many lines show how a file spells its keys.
_SAMPLE = 200
_ONE_A_LINE = "Write one JSON object a line."


class _Pairs(list[tuple[str, object]]):
    """An object, with any key that it repeats."""


# Numbers stay as they were written.
_decode = json.JSONDecoder(
    parse_float=str, parse_int=str, parse_constant=str, object_pairs_hook=_Pairs
).decode


def _objects(path: Path, start: Place) -> Iterator[tuple[int, _Pairs]]:
    for line, text in enumerate(lines(path, start), start.line):
        if text.lstrip().startswith("["):
            raise CannotRun(f"{path.name}:{line}: this is a JSON array. {_ONE_A_LINE}")
        if text.strip():
            try:
                parsed = _decode(text)
            except (json.JSONDecodeError, RecursionError) as error:
                why = getattr(error, "msg", "it is nested too deeply")
                raise CannotRun(
                    f"{path.name}:{line}: this is not JSON: {why}. {_ONE_A_LINE}"
                ) from None
            if not isinstance(parsed, _Pairs):
                raise CannotRun(f"{path.name}:{line}: this is not an object. {_ONE_A_LINE}")
            yield line, parsed


def _text(value: object) -> str:
    def plain(part: object) -> object:
        if isinstance(part, _Pairs):
            return {key: plain(inner) for key, inner in part}
        return list(map(plain, part)) if isinstance(part, list) else part

    return json.dumps(plain(value), separators=(",", ":"), ensure_ascii=False)


class JsonLines:
    def __init__(self, path: Path, layout: Layout, columns: Mapping[str, str]) -> None:
        self.path = path
        self.body = top(path)
        self._layout = layout
        self._columns = columns
        self._keys = self._usual_keys()
        self._is_read_truly = False

    def _match(self, keys: Sequence[str], line: int) -> dict[str, str]:
        return match(self._layout, keys, self._columns, f"{self.path.name}:{line}")

    def _usual_keys(self) -> dict[str, str] | None:
        """Each field's key, if the first lines agree on keys that DuckDB can tell apart."""
        seen: dict[str, str] = {}
        for line, pairs in islice(_objects(self.path, self.body), _SAMPLE):
            found = self._match([key for key, _ in pairs], line)
            if any(seen.setdefault(field, key) != key for field, key in found.items()):
                return None
        keys = {field: self._columns.get(field, field) for field in self._layout.fields} | seen
        if len({key.lower() for key in keys.values()}) < len(keys) or not all(
            key.isascii() and key.replace(" ", "_").isidentifier() for key in keys.values()
        ):
            return None
        return keys

    def records(self, start: Place | None = None) -> Iterator[Record]:
        @lru_cache(maxsize=1000)
        def names(keys: tuple[str, ...]) -> list[str | None]:
            return list(map(self._match(keys, line).get, self._layout.fields))

        for line, pairs in _objects(self.path, start or self.body):
            values: dict[Any, object] = dict(pairs)
            keys = tuple(values if len(values) == len(pairs) else (key for key, _ in pairs))
            cells = map(values.get, names(keys))
            yield [line, *[c if c is None or type(c) is str else _text(c) for c in cells]]

    def plain(self, db: Database, pieces: Sequence[Path] = ()) -> Source | None:
        """Its numbers are exact already."""
        layout, keys = self._layout, self._keys
        files = file_list(*pieces or [self.path])
        options = f"{files}, format = 'newline_delimited', hive_partitioning = false"
        if keys is None or not (self._is_read_truly or self._reads_truly(db, options, keys)):
            return None
        if not pieces:
            self._is_read_truly = True  # so none of its pieces needs that scan
        types = {key: MONEY if name in layout.numbers else "VARCHAR" for name, key in keys.items()}
        named = ", ".join(f'"{key}" AS "{field}"' for field, key in keys.items())
        read = f"read_json({options}, columns = {struct(types)})"
        return Source(f"(SELECT 0 AS line, {named} FROM {read})", self._columns, typed=True)

    def _reads_truly(self, db: Database, options: str, keys: Mapping[str, str]) -> bool:
        """Whether every number keeps its value, and no line spells a key in another way."""
        shapes = db.stream(f"""
            SELECT json_keys(any_value(json)), bool_or({_cast_loosely(self._layout, keys)})
            FROM read_json_objects({options}) GROUP BY hash(json_keys(json))""")
        try:
            return all(
                not loose and self._match(names or (), 0).items() <= keys.items()
                for names, loose in shapes
            )
        except CannotRun:  # a key is given twice, and the careful reading will say where
            return False


def _cast_loosely(layout: Layout, keys: Mapping[str, str]) -> str:
    """DuckDB reads `true` as 1 and rounds a 19th decimal away, and says nothing of either."""
    # A pattern for each key: one that starts with fixed text is several times as quick.
    starts = {field: rf'"{keys[field]}"\s*:\s*' for field in layout.numbers}
    long = r'|"?\s*[-+]?[0-9_]*(?:\.[0-9_]{19}|\.?[0-9_]*[eE])'
    suspect = " OR ".join(
        f"regexp_matches(json, '{start}(?:[tf]{long if field == layout.exact else ''})')"
        for field, start in starts.items()
    )
    loose = [f"regexp_matches(json, '{start}[tf]')" for start in starts.values()]
    if layout.exact:
        numbers = rf"""regexp_extract_all(json, '{starts[layout.exact]}"?\s*([-+0-9_.eE]+)', 1)"""
        too_fine = rules.too_fine("number")
        loose.append(f"list_bool_or(list_transform({numbers}, lambda number: {too_fine}))")
    return f"CASE WHEN {suspect} THEN {' OR '.join(loose)} END"
