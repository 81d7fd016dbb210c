"""The invariant about time: one source, stamps that stay, and stamps in order."""

from __future__ import annotations

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from recon_props.checks.check import Mismatch
from recon_props.engine.clock import INJECTED_EPOCH, LOCAL_OFFSET, PROCESS_EPOCH
from recon_props.ledger.history import ACKNOWLEDGED, History
from recon_props.ledger.script import Posting
from recon_props.ledger.view import View

_NEAR = timedelta(days=366)
_ROUNDING = timedelta(minutes=1)
_DAWN = datetime.min.replace(tzinfo=UTC)
_LOCAL = " in local time"


def instant(stamp: datetime) -> datetime:
    return stamp if stamp.tzinfo is not None else stamp.replace(tzinfo=UTC)


def source_of(stamp: datetime, elapsed: float) -> str:
    """Which clock gave `stamp`, when `elapsed` simulated seconds have passed?"""
    for name, epoch in (("injected", INJECTED_EPOCH), ("process", PROCESS_EPOCH)):
        if abs(since := stamp - epoch) < _NEAR:
            span = timedelta(0, elapsed) + _ROUNDING
            shifted = since > span and -_ROUNDING <= since - LOCAL_OFFSET <= span
            return name + _LOCAL if shifted else name
    return "database" if stamp > PROCESS_EPOCH else "unknown"


class Stamps:
    """The stamps of one schedule. Each view brings only its new entries."""

    def __init__(self, history: History) -> None:
        self._history = history
        self.sources: dict[str, str] = {}  # source -> the key of an entry that it stamped
        self._stamps: dict[str, list[datetime]] = {}
        self._latest = _DAWN
        #: Stamps of postings that had ended when they were seen, so that no undo can follow.
        self._final: dict[str, datetime] = {}

    def authoritative_time(self, view: View, elapsed: float) -> Iterator[Mismatch]:
        if view.journal is None:
            return
        if view.journal.rewritten:
            self._stamps = {}
        suspect = len(view.journal.new) > 1  # entries that come together may be in any order
        declared = view.history.script.spec.time_source
        for entry in view.journal.new:
            if entry.recorded_at is None:
                continue
            stamp = instant(entry.recorded_at)
            self._stamps.setdefault(entry.key, []).append(stamp)
            suspect |= stamp < self._latest
            self._latest = max(self._latest, stamp)
            source = source_of(stamp, elapsed)
            self.sources.setdefault(source, entry.key)
            if declared is not None and source.removesuffix(_LOCAL) != declared:
                yield Mismatch(
                    f"every entry is stamped by the {declared} clock",
                    f"{entry.key} is stamped by the {source} clock",
                )
            elif len(self.sources) > 1:
                yield Mismatch(
                    "every entry is stamped by one clock",
                    " and ".join(f"{key} by the {_named(by)}" for by, key in self.sources.items()),
                )
        if view.journal.rewritten:
            for key, stamp in self._final.items():
                if key in self._stamps and stamp not in self._stamps[key]:
                    yield Mismatch(f"the stamp of {key} never changes", "it was stamped again")
        if len(self._final) < len(self._stamps):
            flying = {attempt.posting.key for attempt in view.history.flying if attempt.posting}
            for key in self._stamps.keys() - self._final.keys() - flying:
                self._final[key] = self._stamps[key][0]
        if suspect and not view.at_rest:
            yield from self.in_order()

    def in_order(self) -> Iterator[Mismatch]:
        """Go through the history, keeping the latest stamp of all that was acknowledged so far."""
        stamps, history = self._stamps, self._history
        latest: tuple[datetime, Posting] | None = None
        for at, attempt in enumerate(history.events):
            if (posting := attempt.posting) is None or (own := self._of(posting)) is None:
                continue
            if at == attempt.ended and attempt.outcome == ACKNOWLEDGED and len(stamps[own]) == 1:
                if latest is None or stamps[own][0] > latest[0]:
                    latest = stamps[own][0], posting
            elif at == attempt.began and attempt is history.by_posting[posting][0]:
                if latest and latest[1].key != posting.key and stamps[own][0] < latest[0]:
                    yield Mismatch(
                        f"{posting.key}, which began after {latest[1].key} was acknowledged, is "
                        "not stamped earlier",
                        "it is stamped earlier",
                    )

    def _of(self, posting: Posting) -> str | None:
        """The key of a posting's entry. A ledger names its own reversals, so those have none."""
        return posting.key if posting.key in self._stamps and posting.balanced else None


def _named(source: str) -> str:
    return source.replace(_LOCAL, " clock" + _LOCAL) if _LOCAL in source else f"{source} clock"
