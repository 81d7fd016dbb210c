"""A transfer is cancelled between its debit and its credit, and the money is gone."""

import asyncio
from decimal import Decimal

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.remote import Remote


class CanBeCutInTwo(Remote):
    async def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        async with self.lock:
            if key in self.paid:
                return
            self.require_funds(source, destination, amount)
            self.rows[source] -= amount  # bug
            await self.round_trip()  # bug
            self.rows[destination] += amount
            self.paid.add(key)


class ShieldsTheTransfer(CanBeCutInTwo):
    async def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        await asyncio.shield(super().transfer(key, source, destination, amount))


PAIR = Pair(
    CanBeCutInTwo,
    ShieldsTheTransfer,
    check="LEDGER-CONSERVATION",
    pattern="RETRY-ON-FAILURE",
    clients=1,
    switches=0,
)
