"""Each transfer locks its source first, so a ring of transfers waits on itself."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.account_locks import AccountLocks


class LocksSourceFirst(AccountLocks):
    def lock_order(self, source: str, destination: str) -> list[str]:
        return [source, destination]  # bug


class LocksInOneOrder(AccountLocks):
    def lock_order(self, source: str, destination: str) -> list[str]:
        return sorted([source, destination], key=lambda name: id(self.locks[name]))


PAIR = Pair(
    LocksSourceFirst,
    LocksInOneOrder,
    check="OUTCOME-PROGRESS",
    pattern="CONCURRENT-TRANSFERS-RING",
    clients=2,
    switches=1,
)
