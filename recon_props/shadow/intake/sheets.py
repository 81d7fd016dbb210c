"""Reads CSV as spreadsheets save it: any separator, a title above the header, empty rows."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from recon_props.errors import CannotRun
from recon_props.shadow.database import MONEY, Database, among, file_list, literal, struct
from recon_props.shadow.fields import Layout, lacking, match
from recon_props.shadow.intake.lines import Place, below, lines, top
from recon_props.shadow.intake.rules import Source
from recon_props.shadow.intake.spelling import Numbers
from recon_props.shadow.intake.staging import Record

#: A title and a few notes may stand above the header; more, and the file is something else.
HEADER_WITHIN = 50
_DELIMITERS = ",;\t|"
_NOTHING = frozenset(("null", "none", "nan", "n/a", "na", "#n/a", "-", "\\n", "\u2013", "\u2014"))
_IDS = ("id", "_id", "subjectId", "counterpartyId")
_CUT_SHORT = re.compile(r"[0-9](?:[.,][0-9]+)?E\+[0-9]{2}")


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    cells: list[str]
    places: dict[str, int]


class Sheet:
    def __init__(self, path: Path, layout: Layout, columns: Mapping[str, str]) -> None:
        self.path = path
        self._layout = layout
        self._columns = columns
        self._header = header = _find_header(path, layout, columns)
        self.body = below(path, header.line)
        numeric = _numeric(header, layout)
        self._numbers = Numbers(
            lambda: (cells[n] for _, cells in _body(path, header, self.body) for n in numeric),
            header.delimiter,
        )

    def records(self, start: Place | None = None) -> Iterator[Record]:
        read = self._numbers.read_in_piece if start else self._numbers.read
        return _records(self.path, self._header, self._layout, start or self.body, read)

    def plain(self, db: Database, pieces: Sequence[Path] = ()) -> Source | None:
        """Reading it fails at any row that `records` would have to tidy."""
        if not pieces and self._header.line > 1:
            return None  # DuckDB counts the lines of a title in its own way
        files = f"{file_list(*pieces or [self.path])}, header = {not pieces}"
        return Source(_relation(files, self._header, self._layout), self._columns, typed=True)


def _numeric(header: _Header, layout: Layout) -> list[int]:
    return [header.places[field] for field in layout.numbers if field in header.places]


def _records(
    path: Path, header: _Header, layout: Layout, start: Place, read: Callable[[str], str]
) -> Iterator[Record]:
    numeric = _numeric(header, layout)
    places = [header.places.get(field, -1) for field in layout.fields]
    ids = [header.places[field] for field in _IDS if field in header.places]
    anchor, kind, ref = (
        header.places.get(field, -1)
        for field in ("anchorAmount", "counterpartyType", "counterpartyId")
    )
    for line, cells in _body(path, header, start):
        cells.append("")  # what a column that the file lacks holds
        if cells[anchor].lower() in _NOTHING:
            cells[anchor] = ""
        if not cells[kind] or cells[kind].lower() in _NOTHING:
            cells[kind] = ""
            if cells[ref].lower() in _NOTHING:
                cells[ref] = ""
        try:
            for place in numeric:
                cells[place] = read(cells[place])
            for place in ids:
                if "E+" in cells[place] and _CUT_SHORT.fullmatch(cells[place]):
                    raise ValueError("which a spreadsheet has cut short. Format the column as text")
        except ValueError as error:
            what = f"{header.cells[place]} is {cells[place]!r}"
            raise CannotRun(f"{path.name}:{line}: {what}, {error}.") from None
        yield [line, *[cells[place] for place in places]]


def _relation(files: str, header: _Header, layout: Layout) -> str:
    cells = [f"c{place}" for place in range(len(header.cells))]
    named = {field: cells[place] for field, place in header.places.items()}
    untidy = r'["\r\n\x00]|(^|\x1f)[\pZ\pC]|[\pZ\pC](\x1f|$)|E\+'
    doubts = [f"regexp_matches(concat_ws(chr(31), {', '.join(cells)}), {literal(untidy)})"]
    doubts += [
        f"{cell} NOTNULL" for cell, name in zip(cells, header.cells, strict=True) if not name
    ]
    for field, cell in named.items():
        if field in layout.numbers:
            decimals = "[0-9]{1,2}|[0-9]{4,18}" if header.delimiter == ";" else "[0-9]{1,18}"
            doubts.append(f"NOT regexp_full_match({cell}, '-?[0-9]+(\\.({decimals}))?')")
        elif field == "counterpartyType":
            doubts.append(f"strlen({cell}) < 5 AND {among(f'lower({cell})', sorted(_NOTHING))}")
    types = dict.fromkeys(layout.fields, "VARCHAR") | dict.fromkeys(layout.numbers, MONEY)
    fields = ", ".join(f'{named.get(name, "NULL")}::{to} AS "{name}"' for name, to in types.items())
    return f"""(SELECT 0 AS line, {fields}
        FROM read_csv({files}, columns = {struct(dict.fromkeys(cells, "VARCHAR"))},
            auto_detect = false, hive_partitioning = false,
            delim = {literal(header.delimiter)}, quote = '"', escape = '"')
        WHERE CASE WHEN {" OR ".join(doubts)} THEN error('untidy') ELSE true END)"""


def _find_header(path: Path, layout: Layout, columns: Mapping[str, str]) -> _Header:
    best: tuple[int, dict[str, str]] = (1, {})
    for line, text in enumerate(islice(lines(path, top(path)), HEADER_WITHIN), 1):
        for delimiter in _DELIMITERS:
            try:
                (split,) = csv.reader([text], delimiter=delimiter, skipinitialspace=True)
            except csv.Error:
                continue
            cells = [cell.strip() for cell in split]
            found = match(layout, cells, columns, f"{path.name}:{line}")
            if not lacking(layout, found, columns):
                places = {field: cells.index(name) for field, name in found.items()}
                return _Header(line, delimiter, cells, places)
            if len(found) > len(best[1]):
                best = line, found
    raise CannotRun(f"{path.name}:{best[0]}: {lacking(layout, best[1], columns)}")


def _body(path: Path, header: _Header, start: Place) -> Iterator[tuple[int, list[str]]]:
    """Each row from `start` on, as wide as the header, with the line on which it starts."""
    reader = csv.reader(lines(path, start), delimiter=header.delimiter, skipinitialspace=True)
    width, following = len(header.cells), start.line
    named = max(place for place, name in enumerate(header.cells) if name) + 1
    try:
        for split in reader:
            line, following = following, start.line + reader.line_num
            cells = list(map(str.strip, split))
            if not any(cells) or cells == header.cells:
                continue
            if len(cells) != width or named != width:
                if any(cells[named:]):
                    raise CannotRun(
                        f"{path.name}:{line}: the row has more cells than the header's {named}. "
                        f"Put quotes around a value that holds {header.delimiter!r}."
                    )
                cells += [""] * (width - len(cells))
            if following > line + 1:
                _refuse_swallowed_rows(f"{path.name}:{line}", split, header)
            yield line, cells
    except csv.Error as error:
        raise CannotRun(f"{path.name}:{following}: {error}. Is a quote left open?") from None


def _refuse_swallowed_rows(where: str, cells: list[str], header: _Header) -> None:
    """A note may span lines, but a quote left open takes the rows below it into one cell."""
    least = max(header.places.values())
    for cell in cells:
        if any(part.count(header.delimiter) >= least for part in cell.splitlines()[1:]):
            raise CannotRun(f"{where}: a quote is left open, and takes in the next row. Close it.")
