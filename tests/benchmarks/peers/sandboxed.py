"""Puts the SQLite wallet in the sandbox, whose driver hooks a peer's process must not pay for."""

from recon_props import sandbox
from tests.benchmarks.peers.sqlite_wallets import SqliteWallet

SqliteWallet.migrate(sandbox.path("wallet.db"))
