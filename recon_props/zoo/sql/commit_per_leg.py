"""The debit is committed, and then the credit: between the two, the money is nowhere."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.sql.styles.drivers import Sqlite
from recon_props.zoo.sql.styles.wallets import CLAIM, Wallets


class CommitsOnce(Wallets):
    driver = Sqlite


class CommitsEachLeg(CommitsOnce):
    def move(self, key: str, source: str, destination: str, cents: int) -> None:
        with self.database.transaction() as run:
            if not run(CLAIM, key, source, destination, cents).changed:
                return
            self.debit(run, source, cents)
        with self.database.transaction() as run:  # bug
            self.credit(run, destination, cents)


PAIR = Pair(
    CommitsEachLeg,
    CommitsOnce,
    check="LEDGER-CONSERVATION",
    pattern="DEAD-LEG",
    clients=1,
    switches=0,
)
