"""One lock around all the books."""

import threading
from contextlib import AbstractContextManager
from decimal import Decimal

from recon_props import Account, Entry
from recon_props.zoo.styles.books import Books


class OneLock:
    """The reading half of a ledger; each pair adds `post` or `transfer`."""

    def __init__(self) -> None:
        self.lock: AbstractContextManager[bool] = threading.Lock()
        self.books = Books()

    def open_account(self, account: Account) -> None:
        with self.lock:
            self.books.open(account)

    def balance(self, account_id: str) -> Decimal:
        with self.lock:
            return self.books.balances[account_id]

    def entries(self) -> list[Entry]:
        with self.lock:
            return list(self.books.journal.values())
