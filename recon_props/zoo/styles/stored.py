"""Tables without transactions, whose writes can fail: a failed posting is undone by hand."""

import threading
from decimal import Decimal
from typing import Generic, TypeVar

from recon_props import Account, Entry, LedgerSpec, Transaction, sandbox
from recon_props.zoo.styles.rules import Amounts, settle

V = TypeVar("V")


class Table(Generic[V]):
    def __init__(self) -> None:
        self.rows: dict[str, V] = {}

    def put(self, key: str, value: V | None) -> bool:
        """Write a row, or delete it with `None`. True if the write was made."""
        if value is None:
            self.rows.pop(key, None)
        else:
            self.rows[key] = value
        return True


class Stored:
    spec = LedgerSpec(time_source="injected")

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.accounts: dict[str, Account] = {}
        self.balances = sandbox.store(Table[Decimal](), writes=["put"], dropped=False)
        self.journal = sandbox.store(Table[Entry](), writes=["put"], dropped=False)

    def open_account(self, account: Account) -> None:
        with self.lock:
            self.write(self.balances, account.id, Decimal(0))
            self.accounts[account.id] = account

    def balance(self, account_id: str) -> Decimal:
        with self.lock:
            return self.balances.rows[account_id]

    def entries(self) -> list[Entry]:
        with self.lock:
            return list(self.journal.rows.values())

    def lookup(self, key: str) -> bool:
        with self.lock:
            return key in self.journal.rows

    def post(self, transaction: Transaction) -> None:
        with self.lock:
            if transaction.key in self.journal.rows:
                return
            after = settle(self.accounts, self.balances.rows, transaction.legs)
            before = {name: self.balances.rows[name] for name in after}
            entry = Entry(transaction.key, transaction.legs, sandbox.now())
            try:
                self.write_balances(after)
                self.write(self.journal, entry.key, entry)
            except OSError:
                self.recover(entry.key, before)
                raise

    def write(self, table: Table[V], key: str, value: V | None) -> None:
        if not table.put(key, value):
            raise OSError(f"the write of {key} was dropped")

    def write_balances(self, balances: Amounts) -> None:
        for name, balance in balances.items():
            self.write(self.balances, name, balance)

    def recover(self, key: str, before: Amounts) -> None:
        # A write that timed out may have landed, so every row is put back.
        self.write(self.journal, key, None)
        self.write_balances(before)
