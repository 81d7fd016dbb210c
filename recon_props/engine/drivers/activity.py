"""What the ledger's connections have done, for whoever wants to know if it is worth looking."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(slots=True)
class Activity:
    #: Statements sent in this schedule.
    reads: int = 0
    #: Rises whenever what another caller can read may have changed.
    version: int = 0
    #: Has the ledger's own code, and no ORM, opened a connection in this schedule?
    connected: bool = False
    #: The share of the time in which this process works, rather than a server that it waits for.
    own_share: float = 1.0


ACTIVITY = Activity()
