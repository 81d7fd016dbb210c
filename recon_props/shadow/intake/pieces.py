"""Cuts a large text file, so that Python reads only the pieces that DuckDB cannot take."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from recon_props.shadow.database import Database
from recon_props.shadow.emit import MAX_LINE
from recon_props.shadow.intake.lines import Place
from recon_props.shadow.intake.rules import Source
from recon_props.shadow.intake.staging import Record

#: In bytes. A smaller piece leaves Python less to read, but each costs DuckDB a query plan.
PIECE = 1 << 23
#: Each holds a piece in memory, beside DuckDB's buffers for it.
_MAX_THREADS = 4


class TextFile(Protocol):
    """A file of records, each on lines of its own."""

    path: Path
    body: Place  # where the records begin

    def plain(self, db: Database, pieces: Sequence[Path] = ()) -> Source | None:
        """The file, or copies of pieces of its body, as DuckDB reads it; None if it might err."""

    def records(self, start: Place | None = None) -> Iterator[Record]:
        """The careful reading: of the whole file, or of a file in pieces from `start` on."""


class Uncuttable(Exception):
    """The file has to be read as a whole."""


@dataclass(frozen=True)
class _Piece:
    size: int
    lines: int
    copy: Path | None  # None if DuckDB cannot take it


Part = Path | Iterator[Record]


@contextmanager
def cut(
    file: TextFile, new_path: Callable[[], Path], is_plain: Callable[[Path], bool]
) -> Iterator[Iterator[Part]]:
    """Each record once and in order: in a plain copy of its piece, or else carefully read.

    Use a part up before asking for the next. Threads try the pieces ahead of the caller.
    """

    def attempt(span: range) -> _Piece:
        with file.path.open("rb") as original:
            original.seek(span.start)
            content = original.read(len(span))
        lines = content.count(b"\n")
        if b"\r" in content:
            lines += content.count(b"\r") - content.count(b"\r\n")
        copy = new_path()
        copy.write_bytes(content)
        if is_plain(copy):
            return _Piece(len(span), lines, copy)
        copy.unlink()
        return _Piece(len(span), lines, None)

    size = file.path.stat().st_size
    spans = list(_spans(file, size))
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        yield _parts(file, size, pool.map(attempt, spans))
    finally:
        pool.shutdown(cancel_futures=True)


def _spans(file: TextFile, size: int) -> Iterator[range]:
    start = file.body.offset
    with file.path.open("rb") as original:
        while start < size:
            original.seek(start + PIECE)
            if not original.readline(MAX_LINE).endswith(b"\n") and original.tell() < size:
                raise Uncuttable
            end = min(original.tell(), size)
            yield range(start, end)
            start = end


def _parts(file: TextFile, size: int, pieces: Iterator[_Piece]) -> Iterator[Part]:
    place = file.body

    def advance(piece: _Piece) -> None:
        nonlocal place
        place = Place(place.offset + piece.size, place.line + piece.lines)

    def careful(first: _Piece) -> Iterator[Record]:
        records = file.records(place)
        advance(first)
        for record in records:
            # A cut may fall inside a quoted cell. It is sound only if a record begins at it.
            while record[0] > place.line and (following := next(pieces, None)):
                advance(following)
            if record[0] == place.line and place.offset < size:
                return
            yield record
        for _ in pieces:  # they hold no record that has not been read
            pass

    for piece in pieces:
        if piece.copy:
            advance(piece)
            yield piece.copy
        else:
            yield careful(piece)
