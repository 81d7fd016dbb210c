"""Playing, searching, shrinking and replaying; shards, and the gate."""
