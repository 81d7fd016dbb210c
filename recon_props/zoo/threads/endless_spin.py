"""After a failed swap the loop tries again from the same old snapshot, for ever."""

import time

from recon_props import Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.compare_and_swap import CompareAndSwap


class RetriesStaleSnapshot(CompareAndSwap):
    def post(self, transaction: Transaction) -> None:
        seen = self.current  # bug
        while not self.attempt(seen, transaction):  # bug
            time.sleep(0.001)


class RetriesFreshSnapshot(CompareAndSwap):
    def post(self, transaction: Transaction) -> None:
        while not self.attempt(self.current, transaction):
            time.sleep(0.001)


PAIR = Pair(
    RetriesStaleSnapshot,
    RetriesFreshSnapshot,
    check="OUTCOME-PROGRESS",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=2,
    switches=1,
)
