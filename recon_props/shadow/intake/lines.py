"""Reads a user's text file of any size, a line at a time."""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from recon_props.errors import CannotRun
from recon_props.shadow.emit import MAX_LINE


@dataclass(frozen=True)
class Place:
    """The start of a line."""

    offset: int  # in bytes
    line: int


def top(path: Path) -> Place:
    with path.open("rb") as file:
        mark = file.read(len(codecs.BOM_UTF8))
    return Place(len(mark) if mark == codecs.BOM_UTF8 else 0, 1)


def below(path: Path, line: int) -> Place:
    start = top(path)
    passed = "".join(islice(lines(path, start), line))
    return Place(start.offset + len(passed.encode()), line + 1)


def lines(path: Path, start: Place) -> Iterator[str]:
    # Bad bytes pass the decoder, which works in blocks, so that we can name their line.
    with io.TextIOWrapper(path.open("rb"), "utf-8", "surrogateescape", newline="") as file:
        file.buffer.seek(start.offset)
        for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), start.line):
            if len(line) > MAX_LINE:
                raise CannotRun(
                    f"{path.name}:{number}: the line is over the limit of {MAX_LINE:,} "
                    "characters. Write one row a line."
                )
            if "\0" in line:
                raise CannotRun(
                    f"{path.name}:{number}: this is not UTF-8 text: it holds a zero byte, as "
                    "UTF-16 does. Save the file as UTF-8."
                )
            if not (line.isascii() or _is_unicode(line)):
                raise CannotRun(f"{path.name}:{number}: this is not UTF-8. Save the file as UTF-8.")
            yield line


def _is_unicode(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return True
