"""Minor units become an amount by float division, which is exact until balances are huge."""

from decimal import Decimal

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.minor_units import MinorUnits


class DividesAsFloat(MinorUnits):
    def to_amount(self, units: int, places: int) -> Decimal:
        return Decimal(str(units / 10**places))  # bug


class DividesAsDecimal(MinorUnits):
    def to_amount(self, units: int, places: int) -> Decimal:
        return Decimal(units) / Decimal(10**places)


PAIR = Pair(
    DividesAsFloat,
    DividesAsDecimal,
    check="LEDGER-MONETARY-PRECISION",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=1,
    switches=0,
)
