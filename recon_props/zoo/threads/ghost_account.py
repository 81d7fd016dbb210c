"""A credit to an account that does not exist matches nothing, and the debit stands."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.minor_units import MinorUnits


class CreditsNobody(MinorUnits):
    def require_accounts(self, *names: str) -> None:
        super().require_accounts(*(name for name in names if name in self.accounts))  # bug

    def move(self, source: str, destination: str, units: int) -> None:
        self.units[source] -= units
        if destination in self.units:  # bug
            self.units[destination] += units


class RefusesGhosts(MinorUnits):
    """Looks for both accounts before it touches either."""


PAIR = Pair(
    CreditsNobody,
    RefusesGhosts,
    check="LEDGER-CONSERVATION",
    pattern="DEAD-LEG",
    clients=1,
    switches=0,
)
