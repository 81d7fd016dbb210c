"""State machines that build scenarios. They know nothing of judging."""
