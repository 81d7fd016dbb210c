"""Nobody looks at whether the swap succeeded, so the loser is acknowledged but never posted."""

from recon_props import Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.compare_and_swap import CompareAndSwap


class SwapsOnce(CompareAndSwap):
    def post(self, transaction: Transaction) -> None:
        self.attempt(self.current, transaction)  # bug


class SwapsUntilItWins(CompareAndSwap):
    """Starts again from the new snapshot whenever its swap fails."""


PAIR = Pair(
    SwapsOnce,
    SwapsUntilItWins,
    check="OUTCOME-EXACTLY-ONCE",
    pattern="CONCURRENT-TRANSFERS-RING",
    clients=2,
    switches=1,
)
