"""Nothing records that a posting was refunded, so the refund can be repeated."""

from recon_props import LedgerSpec, Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.reentrant import Reentrant


class RefundsAgain(Reentrant):
    spec = LedgerSpec(overdraft=True)

    def reverse(self, key: str) -> None:
        with self.lock:
            refund_key = f"refund-{len(self.books.journal)}"  # bug
            self.post(Transaction(refund_key, self.books.reversal(key).legs))


class RefundsOnce(Reentrant):
    spec = LedgerSpec(overdraft=True)

    def reverse(self, key: str) -> None:
        with self.lock:
            refund_key = f"refund-{key}"
            self.post(Transaction(refund_key, self.books.reversal(key).legs))


PAIR = Pair(
    RefundsAgain,
    RefundsOnce,
    check="OUTCOME-EXACTLY-ONCE",
    pattern="PARTIAL-REVERSAL",
    clients=1,
    switches=0,
)
