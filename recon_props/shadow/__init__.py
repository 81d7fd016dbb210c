"""The shadow ledger."""
