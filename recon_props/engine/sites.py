"""Places in the user's code at which a client can be paused."""

from __future__ import annotations

import linecache
import os
import sys
from dataclasses import dataclass
from functools import cache
from types import FrameType

#: The region of a site that may be reached from another function, so after any write.
ENTRY = -1
#: The `clean` of a site whose step may write.
WRITES = -2


@dataclass(frozen=True, slots=True, eq=False)
class Site:
    """A scheduling point.

    A region is a stretch of one function that no hidden code (a `with` exit, an iterator)
    interrupts. A step from `a` to `b` wrote nothing if `a.clean == b.region`.
    """

    path: str
    line: int
    #: What the line alone does not say: a SQL statement, a store call, "write" in `x.y += z`.
    detail: str = ""
    region: int = ENTRY
    clean: int = WRITES
    #: Does the statement plainly change shared state, so that it must not be left half done?
    stores: bool = False
    #: Is it the test of a loop that may be a spin?
    loops: bool = False

    @property
    def where(self) -> str:
        return f"{short_path(self.path)}:{self.line}" if self.path else self.detail

    @property
    def source(self) -> str:
        return linecache.getline(self.path, self.line).strip()


START = Site("", 0, "the start")

#: The files whose functions have points.
INSTRUMENTED: set[str] = set()
#: Lines that are the first thing their function does, whatever the state.
DOORS: set[tuple[str, int]] = set()


@cache
def short_path(path: str) -> str:
    """A name for the file that is the same in every folder and on every machine."""
    _, installed, inside = path.rpartition(f"-packages{os.sep}")
    if installed and not inside.startswith("recon_props"):
        return inside.replace(os.sep, "/")
    folder, name = os.path.split(path)
    return f"{os.path.basename(folder)}/{name}" if name == "__init__.py" else name


def user_frame(frame: FrameType | None) -> FrameType | None:
    """The innermost frame, from `frame` outwards, that runs the user's code."""
    while frame is not None and frame.f_code.co_filename not in INSTRUMENTED:
        frame = frame.f_back
    return frame


def calling_site(detail: str) -> Site:
    """A site for something that the user's current line asked a library to do."""
    frame = user_frame(sys._getframe(1))
    if frame is None:
        return Site("", 0, detail, stores=True)
    return Site(frame.f_code.co_filename, frame.f_lineno, detail, stores=True)
