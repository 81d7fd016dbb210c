"""The ledger promises the injected clock, but stamps with the machine's."""

from datetime import UTC, datetime
from decimal import Decimal

from recon_props import LedgerSpec, sandbox
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.one_lock import OneLock
from recon_props.zoo.styles.rules import payment


class StampsByProcessClock(OneLock):
    spec = LedgerSpec(time_source="injected")

    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        stamp = datetime.now(UTC)  # bug
        with self.lock:
            self.books.post(payment(key, source, destination, amount), stamp)


class StampsByInjectedClock(OneLock):
    spec = LedgerSpec(time_source="injected")

    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        stamp = sandbox.now()
        with self.lock:
            self.books.post(payment(key, source, destination, amount), stamp)


PAIR = Pair(
    StampsByProcessClock,
    StampsByInjectedClock,
    check="LEDGER-AUTHORITATIVE-TIME",
    pattern="CONCURRENT-TRANSFERS-RING",
    clients=1,
    switches=0,
)
