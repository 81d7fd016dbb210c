"""The funds check and the debit are two jobs, and another caller's can come between them."""

from decimal import Decimal

from recon_props import Entry, Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.rules import balances_after, payment
from recon_props.zoo.styles.worker import Worker


class _Journalled(Worker):
    def entries(self) -> list[Entry]:
        return self.ask(lambda: list(self.books.journal.values()))


class ChecksInAnotherJob(_Journalled):
    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        transaction = payment(key, source, destination, amount)
        self.ask(lambda: self.books.settle(transaction))  # bug
        self.ask(lambda: self.apply(transaction))  # bug

    def apply(self, transaction: Transaction) -> None:
        books = self.books
        if transaction.key not in books.journal:
            after = balances_after(books.accounts, books.balances, transaction.legs)
            books.write(transaction, after)


class ChecksInTheSameJob(_Journalled):
    """Checks and debits in one job."""


PAIR = Pair(
    ChecksInAnotherJob,
    ChecksInTheSameJob,
    check="LEDGER-NON-NEGATIVE-BALANCE",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=2,
    switches=0,
)
