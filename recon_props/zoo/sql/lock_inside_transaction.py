"""A thread lock is taken between two row locks: a deadlock that the database cannot see."""

import threading

from recon_props.zoo.pair import Pair
from recon_props.zoo.sql.styles.drivers import Run, SqlAlchemyOnPostgres
from recon_props.zoo.sql.styles.wallets import Wallets


class OnlyRowLocks(Wallets):
    driver = SqlAlchemyOnPostgres


class AlsoAThreadLock(OnlyRowLocks):
    def __init__(self) -> None:
        super().__init__()
        self.lock = threading.Lock()

    def credit(self, run: Run, account: str, cents: int) -> None:
        with self.lock:  # bug
            super().credit(run, account, cents)


PAIR = Pair(
    AlsoAThreadLock,
    OnlyRowLocks,
    check="OUTCOME-PROGRESS",
    pattern="CONCURRENT-TRANSFERS-RING",
    clients=2,
    switches=1,
)
