"""Ledgers whose clients are tasks on one event loop."""
