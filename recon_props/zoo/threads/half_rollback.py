"""A commit that timed out is taken to have failed: the balances go back, but its entry landed."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.rules import Amounts
from recon_props.zoo.styles.stored import Stored


class AssumesCommitFailed(Stored):
    def recover(self, key: str, before: Amounts) -> None:
        self.write_balances(before)  # bug


class AsksWhetherCommitLanded(Stored):
    def recover(self, key: str, before: Amounts) -> None:
        # The entry is written last, so if it is there, the posting is whole.
        if key not in self.journal.rows:
            self.write_balances(before)


PAIR = Pair(
    AssumesCommitFailed,
    AsksWhetherCommitLanded,
    check="LEDGER-CONSERVATION",
    pattern="TIMEOUT-DURING-COMMIT",
    clients=1,
    switches=0,
)
