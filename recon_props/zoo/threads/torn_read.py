"""Balances are read without the lock, so a reader sees money that has left but not arrived."""

from decimal import Decimal

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.minor_units import MinorUnits


class ReadsWithoutLock(MinorUnits):
    def balance(self, account_id: str) -> Decimal:
        return self.to_amount(self.units[account_id], self.places(account_id))  # bug


class ReadsUnderLock(MinorUnits):
    """A reader waits until the transfer is whole."""


PAIR = Pair(
    ReadsWithoutLock,
    ReadsUnderLock,
    check="LEDGER-CONSERVATION",
    pattern="CONCURRENT-TRANSFERS-RING",
    clients=1,
    switches=0,
)
