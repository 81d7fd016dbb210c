"""Both balances are read before either is written, so paying oneself mints money."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.minor_units import MinorUnits


class MintsOnSelfTransfer(MinorUnits):
    def move(self, source: str, destination: str, units: int) -> None:
        payer, payee = self.units[source], self.units[destination]  # bug
        self.units[source] = payer - units
        self.units[destination] = payee + units  # bug


class NetsSelfTransfer(MinorUnits):
    """Reads the payee's balance only after it has written the payer's."""


PAIR = Pair(
    MintsOnSelfTransfer,
    NetsSelfTransfer,
    check="LEDGER-CONSERVATION",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=1,
    switches=0,
)
