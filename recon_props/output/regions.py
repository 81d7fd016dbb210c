"""The generated region of a reproducer. Whatever lies outside it is the user's."""

from __future__ import annotations

import re
from pathlib import Path

from recon_props.errors import CannotRun
from recon_props.files import write_whole

BANNER = "# @generated-by vibeflow:reconciliation-simulator"
START, END = "# @generated-start", "# @generated-end"


def _region(text: str, name: str) -> tuple[int, int]:
    starts = list(re.finditer(rf"^[ \t]*{START}[ \t]*\r?\n", text, re.MULTILINE))
    ends = list(re.finditer(rf"^[ \t]*{END}[ \t]*\r?$", text, re.MULTILINE))
    if len(starts) != 1 or len(ends) != 1 or ends[0].start() < starts[0].end():
        raise CannotRun(
            f"{name} exists, but not with one `{START}` line and then one `{END}` line, so it "
            "is left as it is.\nPut the two lines back, or move the file away."
        )
    return starts[0].end(), ends[0].start()


def place(reproducer: str, path: Path) -> str:
    """Write a reproducer to `path`, or only its region if the file exists. Says what it did."""
    if not path.exists():
        write_whole(path, reproducer)
        return "added"
    try:
        old = path.read_bytes().decode()
    except UnicodeDecodeError:
        raise CannotRun(
            f"{path.name} is not UTF-8, so it is left as it is. Save it as UTF-8."
        ) from None
    start, end = _region(old, path.name)
    region = reproducer[slice(*_region(reproducer, path.name))]
    new = old[:start] + region.replace("\n", "\r\n" if old[start - 2] == "\r" else "\n") + old[end:]
    if new == old:
        return "unchanged"
    write_whole(path, new)
    return "updated"
