"""One-bug ledgers that keep their money in SQL."""
