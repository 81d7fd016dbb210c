"""An async wallet whose rows lie across a network, so each read and write suspends."""

import asyncio
from decimal import Decimal

from recon_props import Account, Rejected


class Remote:
    def __init__(self) -> None:
        self.lock = asyncio.Lock()
        self.rows: dict[str, Decimal] = {}
        self.floors: dict[str, Decimal | None] = {}
        self.paid: set[str] = set()

    async def open_account(self, account: Account) -> None:
        self.rows[account.id] = Decimal(0)
        self.floors[account.id] = account.floor

    async def balance(self, account_id: str) -> Decimal:
        async with self.lock:
            return self.rows[account_id]

    async def round_trip(self) -> None:
        await asyncio.sleep(0.001)

    def require_funds(self, source: str, destination: str, amount: Decimal) -> None:
        if not {source, destination} <= self.rows.keys():
            raise Rejected("no such account")
        floor = self.floors[source]
        if floor is not None and self.rows[source] - amount < floor:
            raise Rejected("insufficient funds")

    def move(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        if key not in self.paid:
            self.rows[source] -= amount
            self.rows[destination] += amount
            self.paid.add(key)
