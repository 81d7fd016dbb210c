"""Nobody adds up the legs, so a posting that lost one on the way is accepted."""

from recon_props import LedgerSpec, Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.compare_and_swap import CompareAndSwap, Snapshot
from recon_props.zoo.styles.rules import Amounts, balances_after, require_funds, require_known


class TrustsTheLegs(CompareAndSwap):
    spec = LedgerSpec(currencies={"USD": 2, "JPY": 0, "KWD": 3})

    def settle(self, seen: Snapshot, transaction: Transaction) -> Amounts:
        require_known(seen.accounts, transaction.legs)  # bug
        after = balances_after(seen.accounts, seen.balances, transaction.legs)
        require_funds(seen.accounts, after)
        return after


class AddsUpTheLegs(CompareAndSwap):
    """Refuses a posting whose debits and credits differ in any currency."""

    spec = TrustsTheLegs.spec


PAIR = Pair(
    TrustsTheLegs,
    AddsUpTheLegs,
    check="LEDGER-DOUBLE-ENTRY",
    pattern="DEAD-LEG",
    clients=1,
    switches=0,
)
