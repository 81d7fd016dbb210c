"""The credit limit is added to the balance and also allowed below zero, which doubles it."""

from recon_props import LedgerSpec, Rejected
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.minor_units import MinorUnits


class _Cards(MinorUnits):
    spec = LedgerSpec(account_types={"card": {"normal_side": "credit", "credit_limit": "50.00"}})


class CountsLimitTwice(_Cards):
    def require_funds(self, source: str, units: int) -> None:
        if (floor := self.accounts[source].floor) is not None:
            limit = -floor.scaleb(self.places(source))
            if self.units[source] + limit - units < -limit:  # bug
                raise Rejected("over the credit limit")


class CountsLimitOnce(_Cards):
    """Lets a balance fall to its floor and no further."""


PAIR = Pair(
    CountsLimitTwice,
    CountsLimitOnce,
    check="LEDGER-NON-NEGATIVE-BALANCE",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=1,
    switches=0,
)
