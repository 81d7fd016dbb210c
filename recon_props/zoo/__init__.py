"""Ledgers with one bug each, beside their correct twins."""
