"""A commit that timed out may have landed, and the ledger tries again as if it had not."""

from decimal import Decimal
from uuid import uuid4

from recon_props import LedgerSpec, Rejected
from recon_props.zoo.pair import Pair
from recon_props.zoo.sql.styles.drivers import Psycopg
from recon_props.zoo.sql.styles.wallets import Wallets


class RetriesUnderOneId(Wallets):
    driver = Psycopg
    spec = LedgerSpec(idempotent=False)

    def retry_id(self, first: str) -> str:
        return first

    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        first = uuid4().hex
        try:
            self.move(first, source, destination, int(amount * 100))
        except Rejected:
            raise
        except Exception:
            self.move(self.retry_id(first), source, destination, int(amount * 100))


class RetriesBlindly(RetriesUnderOneId):
    def retry_id(self, first: str) -> str:
        return uuid4().hex  # bug


PAIR = Pair(
    RetriesBlindly,
    RetriesUnderOneId,
    check="OUTCOME-EXACTLY-ONCE",
    pattern="TIMEOUT-DURING-COMMIT",
    clients=1,
    switches=0,
)
