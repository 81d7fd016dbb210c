"""Reversals take the naive local time and call it UTC, so they are hours from the postings."""

from datetime import UTC, datetime

from recon_props import LedgerSpec
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.reentrant import Reentrant


class _ProcessClock(Reentrant):
    spec = LedgerSpec(time_source="process")

    def now(self) -> datetime:
        return datetime.now(UTC)


class RelabelsLocalTime(_ProcessClock):
    def reverse(self, key: str) -> None:
        with self.lock:
            stamp = datetime.now().replace(tzinfo=UTC)  # bug
            self.books.post(self.books.reversal(key), stamp)


class ConvertsLocalTime(_ProcessClock):
    def reverse(self, key: str) -> None:
        with self.lock:
            stamp = datetime.now().astimezone(UTC)
            self.books.post(self.books.reversal(key), stamp)


PAIR = Pair(
    RelabelsLocalTime,
    ConvertsLocalTime,
    check="LEDGER-AUTHORITATIVE-TIME",
    pattern="PARTIAL-REVERSAL",
    clients=1,
    switches=0,
)
