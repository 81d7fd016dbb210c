"""Balances and a journal in memory, for one thread at a time."""

from datetime import datetime
from decimal import Decimal

from recon_props import Account, Entry, Rejected, Transaction
from recon_props.zoo.styles.rules import Amounts, mirror, settle


class Books:
    def __init__(self) -> None:
        self.accounts: dict[str, Account] = {}
        self.balances: dict[str, Decimal] = {}
        self.journal: dict[str, Entry] = {}

    def open(self, account: Account) -> None:
        self.accounts[account.id] = account
        self.balances[account.id] = Decimal(0)

    def post(self, transaction: Transaction, stamp: datetime | None = None) -> None:
        if transaction.key not in self.journal:
            self.write(transaction, self.settle(transaction), stamp)

    def settle(self, transaction: Transaction) -> dict[str, Decimal]:
        return settle(self.accounts, self.balances, transaction.legs)

    def write(
        self, transaction: Transaction, after: Amounts, stamp: datetime | None = None
    ) -> None:
        self.balances.update(after)
        self.journal[transaction.key] = Entry(transaction.key, transaction.legs, stamp)

    def reversal(self, key: str) -> Transaction:
        if key not in self.journal:
            raise Rejected("no such posting")
        return mirror(self.journal[key])
