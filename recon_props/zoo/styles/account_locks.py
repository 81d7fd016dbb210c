"""A lock for each account, held until the journal entry is written."""

import threading
from decimal import Decimal

from recon_props import Account, Entry, Rejected, sandbox
from recon_props.zoo.styles.books import Books
from recon_props.zoo.styles.rules import payment


class AccountLocks:
    def __init__(self) -> None:
        self.locks: dict[str, threading.Lock] = {}
        self.books = Books()

    def open_account(self, account: Account) -> None:
        self.books.open(account)
        self.locks[account.id] = threading.Lock()

    def balance(self, account_id: str) -> Decimal:
        with self.locks[account_id]:
            return self.books.balances[account_id]

    def entries(self) -> list[Entry]:
        # An entry is added in one assignment, so a copy never holds half of one.
        return list(self.books.journal.copy().values())

    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        first, second = self.locks_for(source, destination)
        with first, second:
            # A retry names the same accounts, so their locks guard its key too.
            self.books.post(payment(key, source, destination, amount), sandbox.now())

    def locks_for(self, source: str, destination: str) -> list[threading.Lock]:
        if source == destination or not {source, destination} <= self.locks.keys():
            raise Rejected("a transfer needs two different open accounts")
        return [self.locks[name] for name in self.lock_order(source, destination)]

    def lock_order(self, source: str, destination: str) -> list[str]:
        return sorted([source, destination])
