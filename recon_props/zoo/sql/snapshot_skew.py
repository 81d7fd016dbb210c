"""Write skew: under REPEATABLE READ, two debits each sum a journal that lacks the other."""

from decimal import Decimal

from recon_props import Rejected
from recon_props.zoo.pair import Pair
from recon_props.zoo.sql.styles.drivers import Psycopg2
from recon_props.zoo.sql.styles.wallets import CLAIM, FUNDS, Wallets, in_dollars, require_funds

SUMMED = """SELECT (
    SELECT coalesce(sum(p.cents * ((destination = id)::int - (source = id)::int)), 0)
    FROM postings p), floor FROM accounts WHERE id = ?"""


class Serializable(Wallets):
    driver = Psycopg2

    def isolation(self) -> str:
        return "SERIALIZABLE"

    def move(self, key: str, source: str, destination: str, cents: int) -> None:
        with self.database.transaction() as run:
            run(f"SET TRANSACTION ISOLATION LEVEL {self.isolation()}")
            found = run(SUMMED, source).rows
            if run(CLAIM, key, source, destination, cents).changed:
                require_funds(found, cents)
                if not run(FUNDS, destination).rows:
                    raise Rejected("no such account")

    def balance(self, account_id: str) -> Decimal:
        return in_dollars(self.database.read(SUMMED, account_id)[0][0])


class RepeatableRead(Serializable):
    def isolation(self) -> str:
        return "REPEATABLE READ"  # bug


PAIR = Pair(
    RepeatableRead,
    Serializable,
    check="LEDGER-NON-NEGATIVE-BALANCE",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=2,
    switches=1,
)
