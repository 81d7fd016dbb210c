"""Balances are added up as floats, so 0.10 and 0.20 make 0.30000000000000004."""

from abc import ABC, abstractmethod
from decimal import Decimal

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.one_lock import OneLock
from recon_props.zoo.styles.rules import payment


class _Adds(OneLock, ABC):
    @abstractmethod
    def add(self, balance: Decimal, change: Decimal) -> Decimal: ...

    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        transaction = payment(key, source, destination, amount)
        with self.lock:
            if key not in self.books.journal:
                after = self.books.settle(transaction)
                for name in after:
                    before = self.books.balances[name]
                    after[name] = self.add(before, after[name] - before)
                self.books.write(transaction, after)


class AddsFloats(_Adds):
    def add(self, balance: Decimal, change: Decimal) -> Decimal:
        return Decimal(str(float(balance) + float(change)))  # bug


class AddsDecimals(_Adds):
    def add(self, balance: Decimal, change: Decimal) -> Decimal:
        return balance + change


PAIR = Pair(
    AddsFloats,
    AddsDecimals,
    check="LEDGER-MONETARY-PRECISION",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=1,
    switches=0,
)
