"""The key is marked before the work, so the retry of a failed posting is acknowledged unmade."""

import threading

from recon_props import Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.stored import Stored


class _RemembersKeys(Stored):
    def __init__(self) -> None:
        super().__init__()
        self.keys_lock = threading.Lock()
        self.seen: set[str] = set()


class MarksKeyFirst(_RemembersKeys):
    def post(self, transaction: Transaction) -> None:
        with self.keys_lock:
            if transaction.key not in self.seen:
                self.seen.add(transaction.key)  # bug
                super().post(transaction)


class MarksKeyLast(_RemembersKeys):
    def post(self, transaction: Transaction) -> None:
        with self.keys_lock:
            if transaction.key not in self.seen:
                super().post(transaction)
                self.seen.add(transaction.key)


PAIR = Pair(
    MarksKeyFirst,
    MarksKeyLast,
    check="OUTCOME-EXACTLY-ONCE",
    pattern="RETRY-ON-FAILURE",
    clients=1,
    switches=0,
)
