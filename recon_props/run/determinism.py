"""Keeps enough of each schedule to name the first step at which a replay differs."""

from __future__ import annotations

import linecache
import pickle
import re
import zlib
from itertools import zip_longest
from typing import TYPE_CHECKING

from recon_props.engine.actors import actor_name
from recon_props.engine.sites import Site

if TYPE_CHECKING:
    from recon_props.run.play import Play

Record = tuple[str, list[tuple[int, int, bool]], list[Site]]

_SOURCES = {
    r"getpid|get_ident|native_id": "a process or thread id",
    r"hash\(|\bset\(|\bid\(": "the address of an object, as in the order of a set",
    r"open\(|read_(text|bytes)|listdir|glob|environ": "a file or variable outside the sandbox",
    r"getrandom|numpy|random": "randomness that is not seeded",
    r"process_time|thread_time|os\.times": "a clock that is not simulated",
}
_USUAL = "process ids, the order of a set of objects, files outside the sandbox, or C extensions"


class Transcript:
    def __init__(self) -> None:
        self._records: list[Record] = []

    def add(self, play: Play) -> None:
        self._records.append((play.summary(), play.turns, play.trace))

    def summaries(self) -> str:
        return "\n".join(summary for summary, _, _ in self._records)

    def packed(self) -> bytes:
        return zlib.compress(pickle.dumps(self._records), 1)


def first_difference(first: bytes, second: bytes) -> str:
    """Where two transcripts of one shard part, and the likely source."""
    runs: list[list[Record]] = [pickle.loads(zlib.decompress(each)) for each in (first, second)]
    for number, (one, other) in enumerate(zip_longest(*runs, fillvalue=("", [], [])), 1):
        steps, others = _steps(one), _steps(other)
        for at, (mine, theirs) in enumerate(zip_longest(steps, others, fillvalue="nothing")):
            if mine != theirs:
                return (
                    f"schedule {number}, step {at + 1}: first {mine}, then {theirs}. "
                    f"Likely source: {_source(one[2][:at])}"
                )
        if one[0] != other[0]:
            parts = zip_longest(one[0].split(), other[0].split(), fillvalue="nothing")
            was, became = next((a, b) for a, b in parts if a != b)
            last = f" ({steps[-1]})" if steps else ""
            return (
                f"schedule {number}, after step {len(steps)}{last}: the same steps gave {was}, "
                f"then {became}. Likely source: {_source(one[2])}"
            )
    return f"no step differs. Likely source: {_USUAL}"


def _steps(record: Record) -> list[str]:
    _, turns, trace = record
    starts = {start: actor for actor, start, _ in turns}
    actor, steps = 0, []
    for at, site in enumerate(trace):
        actor = starts.get(at, actor)
        steps.append(f"{actor_name(actor)} at {site.where}")
    return steps


def _source(before: list[Site]) -> str:
    """The latest line before the difference that looks guilty; else any in those lines' files."""
    near = list(reversed(before))
    for path in dict.fromkeys(site.path for site in near):
        near += [Site(path, number + 1) for number in range(len(linecache.getlines(path)))]
    for site in near:
        for pattern, what in _SOURCES.items():
            if re.search(pattern, site.source) and not re.match(
                r"import |from |.*= set\(\)", site.source
            ):
                return f"{what}, at {site.where}."
    return f"what {before[-1].where} depends on; usually {_USUAL}." if before else f"{_USUAL}."
