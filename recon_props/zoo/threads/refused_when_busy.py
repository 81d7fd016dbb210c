"""A transfer that finds an account locked is refused for good, though the money is there."""

from contextlib import ExitStack
from decimal import Decimal

from recon_props import Rejected, sandbox
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.account_locks import AccountLocks
from recon_props.zoo.styles.rules import payment


class RefusesWhenBusy(AccountLocks):
    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        with ExitStack() as held:
            for lock in self.locks_for(source, destination):
                if not lock.acquire(blocking=False):  # bug
                    raise Rejected("the account is busy")  # bug
                held.callback(lock.release)
            self.books.post(payment(key, source, destination, amount), sandbox.now())


class WaitsWhenBusy(AccountLocks):
    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        with ExitStack() as held:
            for lock in self.locks_for(source, destination):
                held.enter_context(lock)
            self.books.post(payment(key, source, destination, amount), sandbox.now())


PAIR = Pair(
    RefusesWhenBusy,
    WaitsWhenBusy,
    check="OUTCOME-PROGRESS",
    pattern="CONCURRENT-TRANSFERS-RING",
    clients=2,
    switches=1,
)
