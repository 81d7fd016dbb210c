"""Reads rows, balances and rates from outside into checked SQL relations."""
