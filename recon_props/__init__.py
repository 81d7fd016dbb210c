"""Finds the concurrency and fault bugs that lose money in a ledger."""
