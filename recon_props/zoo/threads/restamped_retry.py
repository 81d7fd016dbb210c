"""A retry moves no money, but writes its entry again with a new stamp."""

from recon_props import Entry, Transaction, sandbox
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.one_lock import OneLock


class RestampsOnRetry(OneLock):
    def post(self, transaction: Transaction) -> None:
        with self.lock:
            if (entry := self.books.journal.get(transaction.key)) is not None:
                self.books.journal[entry.key] = Entry(entry.key, entry.legs, sandbox.now())  # bug
            else:
                self.books.post(transaction, sandbox.now())


class KeepsFirstStamp(OneLock):
    def post(self, transaction: Transaction) -> None:
        with self.lock:
            self.books.post(transaction, sandbox.now())


PAIR = Pair(
    RestampsOnRetry,
    KeepsFirstStamp,
    check="LEDGER-AUTHORITATIVE-TIME",
    pattern="TIMEOUT-DURING-COMMIT",
    clients=1,
    switches=0,
)
