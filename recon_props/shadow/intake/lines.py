"""Reads a user's text file of any size, a line at a time."""

from collections.abc import Iterator
from pathlib import Path

from recon_props.errors import CannotRun
from recon_props.shadow.emit import MAX_LINE


def lines(path: Path) -> Iterator[str]:
    # Bad bytes pass the decoder, which works in blocks, so that we can name their line.
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE + 1), ""), 1):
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
