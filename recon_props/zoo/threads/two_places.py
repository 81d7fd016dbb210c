"""Every balance is rounded to two places, though the dinar has three."""

from decimal import Decimal

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.minor_units import MinorUnits


class RoundsToCents(MinorUnits):
    def to_amount(self, units: int, places: int) -> Decimal:
        return round(super().to_amount(units, places), 2)  # bug


class RoundsToTheCurrency(MinorUnits):
    def to_amount(self, units: int, places: int) -> Decimal:
        return round(super().to_amount(units, places), places)


PAIR = Pair(
    RoundsToCents,
    RoundsToTheCurrency,
    check="LEDGER-MONETARY-PRECISION",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=1,
    switches=0,
)
