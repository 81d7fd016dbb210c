"""The wallets in memory that every tool runs. Only peers call `load`, which spares them funding."""

import asyncio
import threading
from decimal import Decimal

from recon_props import LedgerSpec, Rejected

# Keys are only labels, so that a transfer is the few lines that a peer's user would write.
SPEC = LedgerSpec(idempotent=False)


class _InMemory:
    spec = SPEC

    def __init__(self):
        self.lock = self.new_lock()
        self.balances = {}
        self.floors = {}

    def open_account(self, account):
        self.balances[account.id] = Decimal(0)
        self.floors[account.id] = account.floor

    def load(self, baseline):
        self.balances = dict(baseline)
        self.floors = dict.fromkeys(baseline, 0)


class ThreadWallet(_InMemory):
    def new_lock(self):
        return threading.Lock()

    def balance(self, account_id):
        with self.lock:
            return self.balances[account_id]

    def transfer(self, key, source, destination, amount):
        with self.lock:
            if self.floors[source] is not None and self.balances[source] < amount:
                raise Rejected("insufficient funds")
            self.balances[source] -= amount
            self.balances[destination] += amount


class TaskWallet(_InMemory):
    def new_lock(self):
        return asyncio.Lock()

    async def balance(self, account_id):
        async with self.lock:
            return self.balances[account_id]

    async def transfer(self, key, source, destination, amount):
        async with self.lock:
            if self.floors[source] is not None and self.balances[source] < amount:
                raise Rejected("insufficient funds")
            await asyncio.sleep(0)
            self.balances[source] -= amount
            self.balances[destination] += amount
