"""A refund is split into three shares that are rounded one by one, and so exceed the total."""

from abc import ABC, abstractmethod
from decimal import ROUND_UP, Decimal
from itertools import pairwise

from recon_props import Leg, Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.reentrant import Reentrant
from recon_props.zoo.styles.rules import balances_after

SHARES = 3


def _share(total: Decimal) -> Decimal:
    return (total / SHARES).quantize(Decimal("0.01"), ROUND_UP)


class _RefundsInShares(Reentrant, ABC):
    @abstractmethod
    def shares(self, total: Decimal) -> list[Decimal]: ...

    def reverse(self, key: str) -> None:
        with self.lock:
            books = self.books
            refund = books.reversal(key)
            if refund.key in books.journal:
                return
            books.settle(refund)
            legs = [
                Leg(leg.account, leg.side, share)
                for leg in refund.legs
                for share in (self.shares(leg.amount) if leg.side == "credit" else [leg.amount])
                if share
            ]
            after = balances_after(books.accounts, books.balances, legs)
            books.write(Transaction(refund.key, legs), after, self.now())


class RoundsEachShare(_RefundsInShares):
    def shares(self, total: Decimal) -> list[Decimal]:
        return [_share(total) for _ in range(SHARES)]  # bug


class SharesWhatIsLeft(_RefundsInShares):
    def shares(self, total: Decimal) -> list[Decimal]:
        paid = [min(total, _share(total) * count) for count in range(SHARES + 1)]
        return [after - before for before, after in pairwise(paid)]


PAIR = Pair(
    RoundsEachShare,
    SharesWhatIsLeft,
    check="LEDGER-DOUBLE-ENTRY",
    pattern="PARTIAL-REVERSAL",
    clients=1,
    switches=0,
)
