"""A wallet with holds and two bugs, and its fixed twin. Each is its own adapter."""

import threading
from decimal import Decimal

from recon_props import Rejected


class Wallet:
    def __init__(self):
        self.lock = threading.RLock()
        self.balances, self.floors, self.paid = {}, {}, set()
        self.holds, self.captured = [], []

    def open_account(self, account):
        self.balances[account.id], self.floors[account.id] = Decimal(0), account.floor

    def balance(self, account_id):
        with self.lock:
            return self.balances[account_id]

    def transfer(self, key, source, destination, amount):
        with self.lock:
            if key not in self.paid:
                self._require(source, self._spendable(source), amount)
                self._move(source, destination, amount)
                self.paid.add(key)

    def hold(self, account_id, amount):
        """Set money aside, and give the id by which it is captured."""
        with self.lock:
            self._require(account_id, self._available(account_id), amount)
            self.holds.append((account_id, amount))
            return len(self.holds) - 1

    def capture(self, hold_id, payee):
        if hold_id in self.captured:  # bug: asked before the lock is taken
            raise Rejected("already captured")
        with self.lock:
            account_id, amount = self.holds[hold_id]
            self._move(account_id, payee, amount)
            self.captured.append(hold_id)

    def captures(self):
        with self.lock:
            return list(self.captured)

    def _spendable(self, account_id):
        return self.balances[account_id]  # bug: includes what is held

    def _available(self, account_id):
        active = [hold for n, hold in enumerate(self.holds) if n not in self.captured]
        return self.balances[account_id] - sum(x for owner, x in active if owner == account_id)

    def _require(self, account_id, funds, amount):
        floor = self.floors[account_id]
        if floor is not None and funds - amount < floor:
            raise Rejected("insufficient funds")

    def _move(self, source, destination, amount):
        if destination not in self.balances:
            raise Rejected("no such account")
        self.balances[source] -= amount
        self.balances[destination] += amount


class FixedWallet(Wallet):
    def capture(self, hold_id, payee):
        with self.lock:
            super().capture(hold_id, payee)

    def _spendable(self, account_id):
        return self._available(account_id)
