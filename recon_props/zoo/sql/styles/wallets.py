"""Correct wallets in SQL: a key, a guarded debit and a credit, in one transaction."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any

from recon_props import Account, Entry, Rejected
from recon_props.zoo.sql.styles.async_drivers import AsyncDriver, AsyncRun
from recon_props.zoo.sql.styles.drivers import Driver, Run
from recon_props.zoo.styles.rules import payment

OPEN = "INSERT INTO accounts VALUES (?, 0, ?)"
CLAIM = "INSERT INTO postings VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
DEBIT = (
    "UPDATE accounts SET cents = cents - ? WHERE id = ? AND (floor IS NULL OR cents - ? >= floor)"
)
CREDIT = "UPDATE accounts SET cents = cents + ? WHERE id = ?"
FUNDS = "SELECT cents, floor FROM accounts WHERE id = ?"
POSTINGS = "SELECT * FROM postings"


def in_cents(amount: Decimal | None) -> int | None:
    return None if amount is None else int(amount * 100)


def in_dollars(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def require_funds(found: list[Any], cents: int) -> int:
    """The balance in the rows that `FUNDS` found, if it can spare `cents`."""
    if not found or (found[0][1] is not None and found[0][0] - cents < found[0][1]):
        raise Rejected("insufficient funds")
    return int(found[0][0])


def _entries(rows: list[Any]) -> list[Entry]:
    return [Entry(row[0], payment(row[0], row[1], row[2], in_dollars(row[3])).legs) for row in rows]


class Wallets:
    """It takes the source's row first, so on PostgreSQL a ring has deadlock victims."""

    driver: Callable[[], Driver]

    def __init__(self) -> None:
        self.database = type(self).driver()

    def open_account(self, account: Account) -> None:
        with self.database.transaction() as run:
            run(OPEN, account.id, in_cents(account.floor))

    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        self.move(key, source, destination, int(amount * 100))

    def move(self, key: str, source: str, destination: str, cents: int) -> None:
        with self.database.transaction() as run:
            if run(CLAIM, key, source, destination, cents).changed:
                self.debit(run, source, cents)
                self.credit(run, destination, cents)

    def debit(self, run: Run, account: str, cents: int) -> None:
        if not run(DEBIT, cents, account, cents).changed:
            raise Rejected("insufficient funds")

    def credit(self, run: Run, account: str, cents: int) -> None:
        if not run(CREDIT, cents, account).changed:
            raise Rejected("no such account")

    def balance(self, account_id: str) -> Decimal:
        return in_dollars(self.database.read(FUNDS, account_id)[0][0])

    def entries(self) -> list[Entry]:
        return _entries(self.database.read(POSTINGS))

    def close(self) -> None:
        self.database.close()


class AsyncWallets:
    driver: Callable[[], AsyncDriver]

    def __init__(self) -> None:
        self.database = type(self).driver()

    async def open_account(self, account: Account) -> None:
        async with self.database.transaction() as run:
            await run(OPEN, account.id, in_cents(account.floor))

    async def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        await self.move(key, source, destination, int(amount * 100))

    async def move(self, key: str, source: str, destination: str, cents: int) -> None:
        async with self.database.transaction() as run:
            if (await run(CLAIM, key, source, destination, cents)).changed:
                await self.debit(run, source, cents)
                await self.credit(run, destination, cents)

    async def debit(self, run: AsyncRun, account: str, cents: int) -> None:
        if not (await run(DEBIT, cents, account, cents)).changed:
            raise Rejected("insufficient funds")

    async def credit(self, run: AsyncRun, account: str, cents: int) -> None:
        if not (await run(CREDIT, cents, account)).changed:
            raise Rejected("no such account")

    async def balance(self, account_id: str) -> Decimal:
        async with self.database.transaction() as run:
            return in_dollars((await run(FUNDS, account_id)).rows[0][0])

    async def entries(self) -> list[Entry]:
        async with self.database.transaction() as run:
            return _entries((await run(POSTINGS)).rows)
