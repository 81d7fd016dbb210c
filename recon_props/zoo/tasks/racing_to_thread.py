"""Code that was safe on the loop is moved to threads, where two copies of it can race."""

import asyncio
from decimal import Decimal

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.remote import Remote


class _Offloads(Remote):
    def pay(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        self.require_funds(source, destination, amount)
        self.move(key, source, destination, amount)

    async def pay_alone(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        async with self.lock:
            await asyncio.to_thread(self.pay, key, source, destination, amount)


class LetsGoWhenCancelled(_Offloads):
    """A cancelled task leaves the lock, but its thread goes on."""

    async def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        async with self.lock:
            await asyncio.to_thread(self.pay, key, source, destination, amount)  # bug


class WaitsForItsThread(_Offloads):
    async def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        await asyncio.shield(self.pay_alone(key, source, destination, amount))


PAIR = Pair(
    LetsGoWhenCancelled,
    WaitsForItsThread,
    check="LEDGER-CONSERVATION",
    pattern="RETRY-ON-FAILURE",
    clients=1,
    switches=2,
)
