"""Whether a posting was refunded is asked before the lock, so two refunds at once both pay."""

from recon_props import Rejected, Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.reentrant import Reentrant


class _Refunds(Reentrant):
    def __init__(self) -> None:
        super().__init__()
        self.refunded: set[str] = set()

    def refund(self, key: str) -> None:
        self.post(Transaction(f"refund-{len(self.books.journal)}", self.books.reversal(key).legs))
        self.refunded.add(key)


class AsksBeforeLocking(_Refunds):
    def reverse(self, key: str) -> None:
        if key in self.refunded:  # bug
            raise Rejected("already refunded")
        with self.lock:
            self.refund(key)


class AsksUnderLock(_Refunds):
    def reverse(self, key: str) -> None:
        with self.lock:
            if key in self.refunded:
                raise Rejected("already refunded")
            self.refund(key)


PAIR = Pair(
    AsksBeforeLocking,
    AsksUnderLock,
    check="OUTCOME-EXACTLY-ONCE",
    pattern="PARTIAL-REVERSAL",
    clients=2,
    switches=1,
)
