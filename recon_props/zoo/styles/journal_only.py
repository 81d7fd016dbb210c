"""A journal whose keys are only labels, and whose balances are summed from its legs."""

import threading
from decimal import Decimal

from recon_props import Account, Entry, LedgerSpec, Leg, Transaction, sandbox
from recon_props.zoo.styles.rules import require_known, settle


class JournalOnly:
    spec = LedgerSpec(idempotent=False)

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.accounts: dict[str, Account] = {}
        self.journal: list[Entry] = []
        # The journal's legs by account, so that a sum need not read every entry.
        self.legs: dict[str, list[Leg]] = {}

    def open_account(self, account: Account) -> None:
        with self.lock:
            self.accounts[account.id] = account
            self.legs[account.id] = []

    def balance(self, account_id: str) -> Decimal:
        with self.lock:
            return self.total(account_id)

    def entries(self) -> list[Entry]:
        with self.lock:
            return list(self.journal)

    def post(self, transaction: Transaction) -> None:
        with self.lock:
            self.check(transaction)
            self.append(transaction)

    def check(self, transaction: Transaction) -> None:
        require_known(self.accounts, transaction.legs)
        totals = {leg.account: self.total(leg.account) for leg in transaction.legs}
        settle(self.accounts, totals, transaction.legs)

    def append(self, transaction: Transaction) -> None:
        self.journal.append(Entry(transaction.key, transaction.legs, sandbox.now()))
        for leg in transaction.legs:
            self.legs[leg.account].append(leg)

    def total(self, account_id: str) -> Decimal:
        debits = sum((leg.signed for leg in self.legs[account_id]), Decimal(0))
        return debits if self.accounts[account_id].normal_side == "debit" else -debits
