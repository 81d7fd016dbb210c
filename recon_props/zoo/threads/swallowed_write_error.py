"""A balance that cannot be written is skipped, and the rest of the posting goes ahead."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.rules import Amounts
from recon_props.zoo.styles.stored import Stored


class SwallowsWriteErrors(Stored):
    def write_balances(self, balances: Amounts) -> None:
        for name, balance in balances.items():
            try:
                self.write(self.balances, name, balance)
            except OSError:  # bug
                continue  # bug


class UndoesOnWriteError(Stored):
    """Lets the error reach `post`, which puts every row back."""


PAIR = Pair(
    SwallowsWriteErrors,
    UndoesOnWriteError,
    check="LEDGER-CONSERVATION",
    pattern="DEAD-LEG",
    clients=1,
    switches=0,
)
