"""A reader caches its sum after letting go of the lock, so the cache parts from the journal."""

from decimal import Decimal

from recon_props import Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.journal_only import JournalOnly


class _Cached(JournalOnly):
    def __init__(self) -> None:
        super().__init__()
        self.cache: dict[str, Decimal] = {}

    def append(self, transaction: Transaction) -> None:
        super().append(transaction)
        for leg in transaction.legs:
            self.cache.pop(leg.account, None)


class CachesAfterUnlocking(_Cached):
    def balance(self, account_id: str) -> Decimal:
        with self.lock:
            if account_id in self.cache:
                return self.cache[account_id]
            total = self.total(account_id)
        self.cache[account_id] = total  # bug
        return total


class CachesUnderLock(_Cached):
    def balance(self, account_id: str) -> Decimal:
        with self.lock:
            if account_id not in self.cache:
                self.cache[account_id] = self.total(account_id)
            return self.cache[account_id]


PAIR = Pair(
    CachesAfterUnlocking,
    CachesUnderLock,
    check="LEDGER-CONSERVATION",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=2,
    switches=1,
)
