"""A reversal reaches the journal but not the running balances that are kept beside it."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.reentrant import Reentrant


class ReversesJournalOnly(Reentrant):
    def reverse(self, key: str) -> None:
        with self.lock:
            reversal = self.books.reversal(key)
            if not self.lookup(reversal.key):
                self.books.settle(reversal)  # bug
                self.books.write(reversal, {}, self.now())  # bug


class ReversesBoth(Reentrant):
    """Sends a reversal down the same path as any other posting."""


PAIR = Pair(
    ReversesJournalOnly,
    ReversesBoth,
    check="LEDGER-CONSERVATION",
    pattern="PARTIAL-REVERSAL",
    clients=1,
    switches=0,
)
