"""Immutable snapshots, replaced by compare-and-swap and read without waiting."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal

from recon_props import Account, Entry, Transaction, sandbox
from recon_props.zoo.styles.rules import Accounts, Amounts, settle


@dataclass(frozen=True)
class Snapshot:
    accounts: Accounts = field(default_factory=dict)
    balances: Amounts = field(default_factory=dict)
    journal: Mapping[str, Entry] = field(default_factory=dict)


class CompareAndSwap:
    def __init__(self) -> None:
        self.current = Snapshot()
        # Python has no atomic instruction to offer, so a lock stands in for one.
        self.atomic = threading.Lock()

    def swap(self, expected: Snapshot, new: Snapshot) -> bool:
        with self.atomic:
            if self.current is not expected:
                return False
            self.current = new
            return True

    def open_account(self, account: Account) -> None:
        with self.atomic:
            self.current = replace(
                self.current,
                accounts={**self.current.accounts, account.id: account},
                balances={**self.current.balances, account.id: Decimal(0)},
            )

    def balance(self, account_id: str) -> Decimal:
        return self.current.balances[account_id]

    def entries(self) -> list[Entry]:
        return list(self.current.journal.values())

    def lookup(self, key: str) -> bool:
        return key in self.current.journal

    def post(self, transaction: Transaction) -> None:
        seen = self.current
        while not self.attempt(seen, transaction):
            seen = self.current

    def attempt(self, seen: Snapshot, transaction: Transaction) -> bool:
        """Post on top of `seen`; false if another posting got there first."""
        if transaction.key in seen.journal:
            return True
        balances = {**seen.balances, **self.settle(seen, transaction)}
        entry = Entry(transaction.key, transaction.legs, sandbox.now())
        return self.swap(
            seen, Snapshot(seen.accounts, balances, {**seen.journal, entry.key: entry})
        )

    def settle(self, seen: Snapshot, transaction: Transaction) -> Amounts:
        return settle(seen.accounts, seen.balances, transaction.legs)
