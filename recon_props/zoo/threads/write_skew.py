"""The journal is summed under one hold of the lock and extended under another."""

from recon_props import Transaction
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.journal_only import JournalOnly


class UnlocksAfterChecking(JournalOnly):
    def post(self, transaction: Transaction) -> None:
        with self.lock:
            self.check(transaction)  # bug
        with self.lock:  # bug
            self.append(transaction)


class ChecksAndAppendsTogether(JournalOnly):
    """Holds the lock from the check until the entry is in the journal."""


PAIR = Pair(
    UnlocksAfterChecking,
    ChecksAndAppendsTogether,
    check="LEDGER-NON-NEGATIVE-BALANCE",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=2,
    switches=1,
)
