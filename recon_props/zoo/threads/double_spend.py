"""A wallet that checks the funds before it takes the lock, so two payments spend one balance."""

import threading
from decimal import Decimal

from recon_props import Account, Rejected
from recon_props.zoo.pair import Pair


class Wallet:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.balances: dict[str, Decimal] = {}
        self.floors: dict[str, Decimal | None] = {}
        self.paid: set[str] = set()

    def open_account(self, account: Account) -> None:
        self.balances[account.id] = Decimal(0)
        self.floors[account.id] = account.floor

    def balance(self, account_id: str) -> Decimal:
        with self.lock:
            return self.balances[account_id]

    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        self.check_funds(source, destination, amount)  # bug
        with self.lock:
            if key not in self.paid:
                self.move(key, source, destination, amount)

    def check_funds(self, source: str, destination: str, amount: Decimal) -> None:
        if source == destination or not {source, destination} <= self.balances.keys():
            raise Rejected("a transfer needs two different open accounts")
        floor = self.floors[source]
        if floor is not None and self.balances[source] - amount < floor:  # bug
            raise Rejected("insufficient funds")

    def move(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        self.balances[source] -= amount
        self.balances[destination] += amount
        self.paid.add(key)


class FixedWallet(Wallet):
    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        with self.lock:
            if key not in self.paid:
                self.check_funds(source, destination, amount)
                self.move(key, source, destination, amount)


PAIR = Pair(
    Wallet,
    FixedWallet,
    check="LEDGER-NON-NEGATIVE-BALANCE",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=2,
    switches=1,
)
