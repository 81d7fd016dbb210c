"""Each transfer holds its source's lock while it awaits its destination's."""

import asyncio
from collections import defaultdict
from contextlib import AsyncExitStack
from decimal import Decimal

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.remote import Remote


class LocksAsGiven(Remote):
    def __init__(self) -> None:
        super().__init__()
        self.locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def order(self, source: str, destination: str) -> list[str]:
        return list(dict.fromkeys([source, destination]))

    async def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        async with AsyncExitStack() as held:
            for name in self.order(source, destination):
                await held.enter_async_context(self.locks[name])  # bug
                await self.round_trip()
            self.require_funds(source, destination, amount)
            self.move(key, source, destination, amount)


class LocksByName(LocksAsGiven):
    def order(self, source: str, destination: str) -> list[str]:
        return sorted({source, destination})


PAIR = Pair(
    LocksAsGiven,
    LocksByName,
    check="OUTCOME-PROGRESS",
    pattern="CONCURRENT-TRANSFERS-RING",
    clients=2,
    switches=1,
)
