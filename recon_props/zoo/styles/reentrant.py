"""A reentrant lock, so that a reversal can call `post` while it holds the books."""

import threading
from datetime import datetime

from recon_props import Transaction, sandbox
from recon_props.zoo.styles.one_lock import OneLock


class Reentrant(OneLock):
    def __init__(self) -> None:
        super().__init__()
        self.lock = threading.RLock()

    def now(self) -> datetime:
        return sandbox.now()

    def post(self, transaction: Transaction) -> None:
        with self.lock:
            self.books.post(transaction, self.now())

    def reverse(self, key: str) -> None:
        with self.lock:
            self.post(self.books.reversal(key))

    def lookup(self, key: str) -> bool:
        with self.lock:
            return key in self.books.journal
