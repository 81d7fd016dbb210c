"""Wallets that count whole minor units and keep no journal."""

import threading
from contextlib import AbstractContextManager
from decimal import Decimal

from recon_props import Account, LedgerSpec, Rejected


class MinorUnits:
    spec = LedgerSpec(currencies={"USD": 2, "JPY": 0, "KWD": 3})

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.accounts: dict[str, Account] = {}
        self.units: dict[str, int] = {}
        self.done: set[str] = set()

    def turn(self) -> AbstractContextManager[object]:
        """Keeps every other caller out."""
        return self.lock

    def open_account(self, account: Account) -> None:
        with self.turn():
            self.accounts[account.id] = account
            self.units[account.id] = 0

    def balance(self, account_id: str) -> Decimal:
        with self.turn():
            return self.to_amount(self.units[account_id], self.places(account_id))

    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        with self.turn():
            if key not in self.done:
                self.pay(source, destination, amount)
                self.done.add(key)

    def pay(self, source: str, destination: str, amount: Decimal) -> None:
        self.require_accounts(source, destination)
        units = int(amount.scaleb(self.places(source)))
        self.require_funds(source, units)
        self.move(source, destination, units)

    def require_accounts(self, *names: str) -> None:
        if any(name not in self.accounts for name in names):
            raise Rejected("no such account")
        if len({self.accounts[name].currency for name in names}) > 1:
            raise Rejected("the currencies differ")

    def require_funds(self, source: str, units: int) -> None:
        floor = self.accounts[source].floor
        if floor is not None and self.units[source] - units < floor.scaleb(self.places(source)):
            raise Rejected("insufficient funds")

    def move(self, source: str, destination: str, units: int) -> None:
        self.units[source] -= units
        self.units[destination] += units

    def places(self, account_id: str) -> int:
        return self.spec.currencies[self.accounts[account_id].currency]

    def to_amount(self, units: int, places: int) -> Decimal:
        return Decimal(units).scaleb(-places)
