"""An UPDATE that matches no row is no error, so a credit to nobody leaves the debit standing."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.sql.styles.drivers import Run, Sqlite
from recon_props.zoo.sql.styles.wallets import CREDIT, Wallets


class CountsRows(Wallets):
    driver = Sqlite


class TrustsTheUpdate(CountsRows):
    def credit(self, run: Run, account: str, cents: int) -> None:
        run(CREDIT, cents, account)  # bug


PAIR = Pair(
    TrustsTheUpdate,
    CountsRows,
    check="LEDGER-CONSERVATION",
    pattern="DEAD-LEG",
    clients=1,
    switches=0,
)
