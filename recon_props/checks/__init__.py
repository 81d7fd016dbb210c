"""Plain functions that judge a view or a history. They know nothing of scheduling."""
