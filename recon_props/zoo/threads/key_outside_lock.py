"""The key is looked up before the lock, so a retry that races its original pays again."""

from decimal import Decimal

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.minor_units import MinorUnits


class ChecksKeyBeforeLocking(MinorUnits):
    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        if key in self.done:  # bug
            return
        with self.lock:
            self.pay(source, destination, amount)
            self.done.add(key)


class ChecksKeyAgainUnderLock(MinorUnits):
    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        if key in self.done:
            return
        super().transfer(key, source, destination, amount)


PAIR = Pair(
    ChecksKeyBeforeLocking,
    ChecksKeyAgainUnderLock,
    check="OUTCOME-EXACTLY-ONCE",
    pattern="RETRY-ON-FAILURE",
    clients=2,
    switches=1,
)
