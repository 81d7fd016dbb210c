"""The one error that users see: what was wrong, where, and what to do."""


class CannotRun(Exception):
    """The job could not be done. The command prints the message and exits 2."""
