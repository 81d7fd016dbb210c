"""Balances and journal are written under separate holds of the lock, and disagree in between."""

from recon_props import Entry, Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.one_lock import OneLock


class JournalsLater(OneLock):
    def __init__(self) -> None:
        super().__init__()
        self.done: set[str] = set()

    def post(self, transaction: Transaction) -> None:
        with self.lock:
            if transaction.key in self.done:
                return
            self.books.balances.update(self.books.settle(transaction))  # bug
            self.done.add(transaction.key)
        with self.lock:  # bug
            self.books.journal[transaction.key] = Entry(transaction.key, transaction.legs)


class JournalsAtOnce(OneLock):
    def post(self, transaction: Transaction) -> None:
        with self.lock:
            self.books.post(transaction)


PAIR = Pair(
    JournalsLater,
    JournalsAtOnce,
    check="LEDGER-CONSERVATION",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=1,
    switches=0,
)
