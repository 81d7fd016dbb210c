"""The adapter contract, and how scenarios are played against a ledger and observed."""
