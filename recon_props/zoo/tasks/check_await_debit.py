"""The funds are checked, then the task awaits, and another spends them meanwhile."""

from decimal import Decimal

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.remote import Remote


class AwaitsAfterChecking(Remote):
    async def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        self.require_funds(source, destination, amount)  # bug
        await self.round_trip()  # bug
        self.move(key, source, destination, amount)


class AwaitsBeforeChecking(Remote):
    """It takes no lock and needs none: nothing suspends between the check and the move."""

    async def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        await self.round_trip()
        self.require_funds(source, destination, amount)
        self.move(key, source, destination, amount)


PAIR = Pair(
    AwaitsAfterChecking,
    AwaitsBeforeChecking,
    check="LEDGER-NON-NEGATIVE-BALANCE",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=2,
    switches=1,
)
