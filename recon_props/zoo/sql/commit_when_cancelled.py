"""A cancelled task saves what it has written so far, which is half a transfer."""

import asyncio

from recon_props.zoo.pair import Pair
from recon_props.zoo.sql.styles.async_drivers import Aiosqlite
from recon_props.zoo.sql.styles.wallets import CLAIM, AsyncWallets


class RollsBackWhenCancelled(AsyncWallets):
    driver = Aiosqlite


class CommitsWhenCancelled(RollsBackWhenCancelled):
    async def move(self, key: str, source: str, destination: str, cents: int) -> None:
        cancelled = None
        async with self.database.transaction() as run:
            try:
                if (await run(CLAIM, key, source, destination, cents)).changed:
                    await self.debit(run, source, cents)
                    await self.credit(run, destination, cents)
            except asyncio.CancelledError as error:
                cancelled = error  # bug
        if cancelled is not None:
            raise cancelled


PAIR = Pair(
    CommitsWhenCancelled,
    RollsBackWhenCancelled,
    check="LEDGER-CONSERVATION",
    pattern="RETRY-ON-FAILURE",
    clients=1,
    switches=0,
)
