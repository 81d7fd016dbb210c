"""Takes a file or a mapping whole, as a Parquet draft, or refuses it with the line at fault."""

import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from recon_props.errors import CannotRun
from recon_props.shadow.database import Database, parquet
from recon_props.shadow.fields import BALANCES, RATES, ROWS, Layout
from recon_props.shadow.intake import columnar, pieces, rules
from recon_props.shadow.intake.jsonlines import JsonLines
from recon_props.shadow.intake.rules import Source
from recon_props.shadow.intake.sheets import Sheet
from recon_props.shadow.intake.staging import Record, stage
from recon_props.shadow.money import as_given
from recon_props.shadow.store import Store

#: A file's path, or values by account or by currency.
Table = str | os.PathLike[str] | Mapping[str, object]
Check = Callable[[Source], str]
_TEXT: dict[str, Callable[[Path, Layout, Mapping[str, str]], pieces.TextFile]] = {
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), JsonLines),
    **dict.fromkeys((".csv", ".tsv", ".txt"), Sheet),
}
_PARQUET = (".parquet", ".pq")
#: Whatever stops a quick reading, a careful one then reads, or names with its line.
_NOT_PLAIN = (duckdb.InvalidInputException, duckdb.ConversionException)


@dataclass(frozen=True)
class Reader:
    db: Database
    store: Store
    columns: Mapping[str, str]

    def rows(self, path: Path, default_turn: int | None) -> Path:
        return self._file(path, ROWS, lambda source: rules.rows(source, default_turn), None)

    def balances(self, given: Table) -> Path:
        return self._table(given, BALANCES, rules.balances, "account")

    def rates(self, given: Table) -> Path:
        return self._table(given, RATES, rules.rates, "currency")

    def _table(self, given: Table, layout: Layout, check: Check, key: str) -> Path:
        if isinstance(given, str | os.PathLike):
            draft = self._file(Path(given), layout, check, key)
            if _TEXT.get(Path(given).suffix.lower()) is JsonLines and not self.db.value(
                f"SELECT count(*) FROM {parquet(draft)}"
            ):
                raise CannotRun(f"{Path(given).name}:1: the file holds no {layout.noun}.")
            return draft
        if not isinstance(given, Mapping):
            raise CannotRun(
                f"The {layout.noun} are of type {type(given).__name__}. "
                f"Give a mapping by {key}, or a file's path."
            )
        items = list(given.items())
        records = ((n, name, as_given(value)) for n, (name, value) in enumerate(items))
        staged = stage(records, layout.fields, self.store.draft(".csv"), layout.noun)
        select = check(Source(staged, {}))
        return self._take(select, key, lambda n: f"{layout.noun}[{items[n][0]!r}]")

    def _file(self, path: Path, layout: Layout, check: Check, key: str | None) -> Path:
        suffix = path.suffix.lower()
        if not path.is_file():
            raise CannotRun(f"{path} is not a file. Give the path of a file of {layout.noun}.")
        if not os.access(path, os.R_OK):
            raise CannotRun(f"{path} cannot be read: permission denied.")
        if suffix not in (*_TEXT, *_PARQUET):
            raise CannotRun(
                f"{path.name} is not a kind of file that we read. "
                "Save it as JSON Lines (.jsonl), CSV (.csv) or Parquet (.parquet)."
            )
        if suffix in _PARQUET:
            return self._parquet(path, layout, check, key)
        return self._text(_TEXT[suffix](path, layout, self.columns), layout, check, key)

    def _parquet(self, path: Path, layout: Layout, check: Check, key: str | None) -> Path:
        def take(source: Source) -> Path:
            return self._take(check(source), key, lambda n: f"{path.name}: row {n}")

        with suppress(*_NOT_PLAIN):
            if plain := columnar.plain_source(self.db, path, layout, self.columns):
                return take(plain)
        return take(
            Source(columnar.text_relation(self.db, path, layout, self.columns), self.columns)
        )

    def _text(self, file: pieces.TextFile, layout: Layout, check: Check, key: str | None) -> Path:
        def carefully(records: Iterable[Record]) -> Path:
            name = file.path.name
            staged = stage(records, layout.fields, self.store.draft(".csv"), name)
            return self._take(check(Source(staged, self.columns)), key, lambda n: f"{name}:{n}")

        with suppress(*_NOT_PLAIN):
            if (plain := file.plain(self.db)) and (draft := self._save(check(plain), key)):
                return draft
        if file.path.stat().st_size > pieces.PIECE:
            with suppress(pieces.Uncuttable, *_NOT_PLAIN):
                if draft := self._save(self._in_pieces(file, check, carefully), key):
                    return draft
        return carefully(file.records())

    def _in_pieces(
        self, file: pieces.TextFile, check: Check, carefully: Callable[[Iterable[Record]], Path]
    ) -> str:
        """A query for all the file's records. It refuses a bad one without reading past it."""

        def is_plain(copy: Path) -> bool:
            with suppress(*_NOT_PLAIN), self.db.for_thread() as db:
                if source := file.plain(db, [copy]):
                    return not db.value(f"SELECT count(problem) FROM ({check(source)})")
            return False

        copies, drafts = [], []
        with pieces.cut(file, lambda: self.store.draft(".piece"), is_plain) as parts:
            for part in parts:
                if isinstance(part, Path):
                    copies.append(part)
                else:
                    drafts.append(carefully(part))
        selects = [f"SELECT *, 0 AS line, NULL AS problem FROM {parquet(*drafts)}"] * bool(drafts)
        if copies and (source := file.plain(self.db, copies)):
            selects.append(check(source))
        elif copies or not drafts:
            raise pieces.Uncuttable
        return " UNION ALL BY NAME ".join(selects)

    def _save(self, select: str, key: str | None) -> Path | None:
        """The draft, or None if a record has a problem or a key has two values."""
        draft = self.store.draft(".parquet")
        name = key or "id"
        # In a column, not a filter, which would have DuckDB work each value out twice.
        guard = f"CASE WHEN problem IS NULL THEN {name} ELSE error('refused') END AS {name}"
        try:
            saved = self.db.save(
                f"""SELECT {"DISTINCT" if key else ""} * EXCLUDE (line, problem) REPLACE ({guard})
                FROM ({select})""",
                draft,
            )
        except duckdb.InvalidInputException:
            return None
        if key and saved != self.db.value(f"SELECT count(DISTINCT {key}) FROM {parquet(draft)}"):
            return None
        return draft

    def _take(self, select: str, key: str | None, place: Callable[[int], str]) -> Path:
        if draft := self._save(select, key):
            return draft
        first = f"SELECT line, problem FROM ({select}) WHERE problem NOTNULL ORDER BY line LIMIT 1"
        for line, problem in self.db.rows(first):
            raise CannotRun(f"{place(line)}: {problem}.")
        ((name, earlier, later),) = self.db.rows(f"""
            SELECT {key}, min(line), max(line)
            FROM (SELECT * EXCLUDE (line), min(line) AS line FROM ({select}) GROUP BY ALL)
            GROUP BY {key} HAVING count(*) > 1 ORDER BY 3 LIMIT 1""")
        raise CannotRun(
            f"{place(later)}: {key} {name!r} has another value at {place(earlier)}. Keep one."
        )
