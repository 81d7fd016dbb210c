"""What the SQL pairs share: a way to each database, and a correct ledger on top."""
