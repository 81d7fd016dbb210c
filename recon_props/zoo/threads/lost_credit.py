"""The payee's balance is read before its lock is held, so concurrent credits overwrite."""

from decimal import Decimal

from recon_props import sandbox
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.account_locks import AccountLocks
from recon_props.zoo.styles.rules import payment


class OverwritesCredits(AccountLocks):
    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        first, second = self.locks_for(source, destination)
        credited = self.books.balances[destination] + amount  # bug
        with first, second:
            if key not in self.books.journal:
                transaction = payment(key, source, destination, amount)
                after = self.books.settle(transaction) | {destination: credited}  # bug
                self.books.write(transaction, after, sandbox.now())


class KeepsCredits(AccountLocks):
    """Reads both balances under their locks."""


PAIR = Pair(
    OverwritesCredits,
    KeepsCredits,
    check="LEDGER-CONSERVATION",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=2,
    switches=1,
)
