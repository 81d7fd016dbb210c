"""The three checks. Each reads the journal of one turn and returns its part of the verdict."""
