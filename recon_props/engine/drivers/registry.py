"""What each driver that has been imported wants to be told."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from recon_props.engine.scheduler import Simulation

#: Called when a schedule has ended, and its actors have unwound.
AT_END: list[Callable[[Simulation], None]] = []
#: Called when no more schedules will run for now.
AT_EXIT: list[Callable[[], None]] = []
#: For each class of connection, what is done to one that was opened before we came: if it leads
#: outside the sandbox, it must refuse a ledger's statements and take anybody else's.
VETS: dict[type, Callable[[Any], None]] = {}


def vet(connection: object) -> None:
    for kind, set_trap in VETS.items():
        if issubclass(type(connection), kind):
            set_trap(connection)
