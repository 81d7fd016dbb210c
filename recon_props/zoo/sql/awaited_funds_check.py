"""The funds are checked by one awaited statement, and debited by the next."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.sql.styles.async_drivers import Asyncpg, AsyncRun
from recon_props.zoo.sql.styles.wallets import CREDIT, FUNDS, AsyncWallets, require_funds


class ChecksInTheUpdate(AsyncWallets):
    driver = Asyncpg


class ChecksFirst(ChecksInTheUpdate):
    async def debit(self, run: AsyncRun, account: str, cents: int) -> None:
        require_funds((await run(FUNDS, account)).rows, cents)  # bug
        await run(CREDIT, -cents, account)


PAIR = Pair(
    ChecksFirst,
    ChecksInTheUpdate,
    check="LEDGER-NON-NEGATIVE-BALANCE",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=2,
    switches=1,
)
