"""What the zoo knows of a bug: where it must be found, and how little it takes to show it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pair:
    """A ledger with one bug, and its correct twin.

    The bug must be found under `check`, and `pattern` is one that must find it. It takes
    `clients` clients, and `switches` switches away from a client that could have gone on.
    """

    buggy: type
    twin: type
    check: str
    pattern: str
    clients: int
    switches: int

    @property
    def name(self) -> str:
        return self.buggy.__module__.rpartition(".")[2]
