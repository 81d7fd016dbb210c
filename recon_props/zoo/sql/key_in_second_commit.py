"""The key is stored after the money has moved, so a retry in between moves it again."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.sql.styles.drivers import SqlAlchemyOnSqlite
from recon_props.zoo.sql.styles.wallets import CLAIM, Wallets


class StoresKeyWithMoney(Wallets):
    driver = SqlAlchemyOnSqlite
    entries = None  # type: ignore[assignment]


class StoresKeyAfterwards(StoresKeyWithMoney):
    def move(self, key: str, source: str, destination: str, cents: int) -> None:
        with self.database.transaction() as run:
            if run("SELECT key FROM postings WHERE key = ?", key).rows:
                return
            self.debit(run, source, cents)
            self.credit(run, destination, cents)
        with self.database.transaction() as run:  # bug
            run(CLAIM, key, source, destination, cents)


PAIR = Pair(
    StoresKeyAfterwards,
    StoresKeyWithMoney,
    check="OUTCOME-EXACTLY-ONCE",
    pattern="RETRY-ON-FAILURE",
    clients=1,
    switches=0,
)
