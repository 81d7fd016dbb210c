"""Postings are stamped by the injected clock, and reversals by the machine's."""

from datetime import UTC, datetime

from recon_props import sandbox
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.reentrant import Reentrant


class ReversesByAnotherClock(Reentrant):
    def reverse(self, key: str) -> None:
        with self.lock:
            self.books.post(self.books.reversal(key), datetime.now(UTC))  # bug


class KeepsOneClock(Reentrant):
    def reverse(self, key: str) -> None:
        with self.lock:
            self.books.post(self.books.reversal(key), sandbox.now())


PAIR = Pair(
    ReversesByAnotherClock,
    KeepsOneClock,
    check="LEDGER-AUTHORITATIVE-TIME",
    pattern="PARTIAL-REVERSAL",
    clients=1,
    switches=0,
)
