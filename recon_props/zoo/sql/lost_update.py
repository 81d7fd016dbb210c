"""Under READ COMMITTED, a balance is read, and a new one is written over another's debit."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.sql.styles.drivers import Psycopg, Run
from recon_props.zoo.sql.styles.wallets import FUNDS, Wallets, require_funds


class LocksTheRow(Wallets):
    driver = Psycopg

    def funds_query(self) -> str:
        return f"{FUNDS} FOR UPDATE"

    def debit(self, run: Run, account: str, cents: int) -> None:
        balance = require_funds(run(self.funds_query(), account).rows, cents)
        run("UPDATE accounts SET cents = ? WHERE id = ?", balance - cents, account)


class ReadsThenWrites(LocksTheRow):
    def funds_query(self) -> str:
        return FUNDS  # bug


PAIR = Pair(
    ReadsThenWrites,
    LocksTheRow,
    check="LEDGER-CONSERVATION",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=2,
    switches=1,
)
