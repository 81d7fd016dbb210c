"""The wallets on SQLite that every tool runs. As in `wallets.py`, only peers call `load`."""

import sqlite3
import threading
from contextlib import closing
from decimal import Decimal

from recon_props import Rejected
from tests.benchmarks.peers.wallets import SPEC


class SqliteWallet:
    """A connection for each thread. Its one lock is the database's write lock."""

    spec = SPEC
    path = None

    @staticmethod
    def migrate(path):
        SqliteWallet.path = str(path)
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("CREATE TABLE accounts (id text PRIMARY KEY, cents int, floor int)")

    def __init__(self):
        self.local = threading.local()
        self.opened = []

    def connection(self):
        if not hasattr(self.local, "connection"):
            made = sqlite3.connect(self.path, isolation_level=None, check_same_thread=False)
            made.execute("PRAGMA synchronous = OFF")
            self.local.connection = made
            self.opened.append(made)
        return self.local.connection

    def open_account(self, account):
        floor = None if account.floor is None else 0
        self.connection().execute("INSERT INTO accounts VALUES (?, 0, ?)", (account.id, floor))

    def load(self, baseline):
        rows = [(name, int(amount * 100)) for name, amount in baseline.items()]
        with self.connection() as db:
            db.execute("BEGIN")
            db.execute("DELETE FROM accounts")
            db.executemany("INSERT INTO accounts VALUES (?, ?, 0)", rows)

    def balance(self, account_id):
        return Decimal(self.funds(self.connection(), account_id)[0]).scaleb(-2)

    def transfer(self, key, source, destination, amount):
        with self.connection() as db:
            db.execute("BEGIN IMMEDIATE")
            self.require_funds(db, source, int(amount * 100))
            self.move(db, source, destination, int(amount * 100))

    def funds(self, db, name):
        return db.execute("SELECT cents, floor FROM accounts WHERE id = ?", (name,)).fetchall()[0]

    def require_funds(self, db, source, cents):
        held, floor = self.funds(db, source)
        if floor is not None and held < cents:
            raise Rejected("insufficient funds")

    def move(self, db, source, destination, cents):
        db.execute("UPDATE accounts SET cents = cents - ? WHERE id = ?", (cents, source))
        db.execute("UPDATE accounts SET cents = cents + ? WHERE id = ?", (cents, destination))

    def close(self):
        for connection in self.opened:
            connection.close()


class ChecksBeforeBegin(SqliteWallet):
    def transfer(self, key, source, destination, amount):
        with self.connection() as db:
            self.require_funds(db, source, int(amount * 100))
            db.execute("BEGIN IMMEDIATE")
            self.move(db, source, destination, int(amount * 100))
