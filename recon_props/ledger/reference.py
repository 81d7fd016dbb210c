"""The reference ledger: small, correct, and what `run` tests when no ledger is named."""

from __future__ import annotations

import threading
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

from recon_props.engine.clock import injected_now
from recon_props.ledger.contract import Account, Entry, Leg, Rejected, Transaction
from recon_props.ledger.spec import LedgerSpec


class InMemoryLedger:
    """Double entry under one lock. It is its own adapter."""

    spec = LedgerSpec(currencies={"USD": 2, "JPY": 0, "KWD": 3}, time_source="injected")

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._accounts: dict[str, Account] = {}
        self._balances: dict[str, Decimal] = {}
        self._journal: dict[str, Entry] = {}

    def open_account(self, account: Account) -> None:
        with self._lock:
            self._accounts[account.id] = account
            self._balances.setdefault(account.id, Decimal(0))

    def balance(self, account_id: str) -> Decimal:
        with self._lock:
            return self._balances[account_id]

    def entries(self) -> list[Entry]:
        with self._lock:
            return list(self._journal.values())

    def lookup(self, key: str) -> bool:
        with self._lock:
            return key in self._journal

    def post(self, transaction: Transaction) -> None:
        with self._lock:
            self._commit(transaction.key, transaction.legs)

    def reverse(self, key: str) -> None:
        with self._lock:
            if key not in self._journal:
                raise Rejected(f"nothing was posted as {key}")
            mirror = [
                Leg(leg.account, "credit" if leg.side == "debit" else "debit", leg.amount)
                for leg in self._journal[key].legs
            ]
            self._commit(f"reversal of {key}", mirror)

    def _commit(self, key: str, legs: Iterable[Leg]) -> None:
        if key not in self._journal:
            entry = Entry(key, legs, injected_now())
            self._balances.update(self._balances_after(entry.legs))
            self._journal[key] = entry

    def _balances_after(self, legs: tuple[Leg, ...]) -> dict[str, Decimal]:
        after: dict[str, Decimal] = {}
        net: dict[str, Decimal] = defaultdict(Decimal)
        for leg in legs:
            if (account := self._accounts.get(leg.account)) is None or leg.amount <= 0:
                raise Rejected(f"{leg} needs an open account and an amount above zero")
            net[account.currency] += leg.signed
            change = leg.amount if leg.side == account.normal_side else -leg.amount
            after[account.id] = after.get(account.id, self._balances[account.id]) + change
        if not legs or any(net.values()):
            raise Rejected("debits and credits differ")
        for name, balance in after.items():
            if (floor := self._accounts[name].floor) is not None and balance < floor:
                raise Rejected(f"{name} has too little")
        return after
