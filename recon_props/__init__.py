"""Finds the concurrency and fault bugs that lose money in a ledger.

Each name is imported when it is first used, so that the command starts quickly and an
application that only emits to the shadow ledger never loads the simulator.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from recon_props import sandbox, strategies
    from recon_props.checks.check import Mismatch, check
    from recon_props.errors import CannotRun
    from recon_props.ledger.contract import Account, Entry, Leg, Rejected, Transaction
    from recon_props.ledger.reference import InMemoryLedger
    from recon_props.ledger.scenario import (
        Scenario,
        call,
        credit,
        debit,
        fault,
        opened_as,
        post,
        read,
        recover,
        result_of,
        reverse,
        transfer,
        turn,
    )
    from recon_props.ledger.spec import LedgerSpec
    from recon_props.ledger.view import View
    from recon_props.patterns.machine import LedgerMachine
    from recon_props.testing.library import explore, reproduce
    from recon_props.testing.suite import suite

_HOMES = {
    "checks.check": "Mismatch check",
    "errors": "CannotRun",
    "ledger.contract": "Account Entry Leg Rejected Transaction",
    "ledger.reference": "InMemoryLedger",
    "ledger.scenario": "Scenario call credit debit fault opened_as post read recover result_of "
    "reverse transfer turn",
    "ledger.spec": "LedgerSpec",
    "ledger.view": "View",
    "patterns.machine": "LedgerMachine",
    "testing.library": "explore reproduce",
    "testing.suite": "suite",
}
__all__ = [
    "Account",
    "CannotRun",
    "Entry",
    "InMemoryLedger",
    "LedgerMachine",
    "LedgerSpec",
    "Leg",
    "Mismatch",
    "Rejected",
    "Scenario",
    "Transaction",
    "View",
    "call",
    "check",
    "credit",
    "debit",
    "explore",
    "fault",
    "opened_as",
    "post",
    "read",
    "recover",
    "reproduce",
    "result_of",
    "reverse",
    "sandbox",
    "strategies",
    "suite",
    "transfer",
    "turn",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        for home, names in _HOMES.items():
            if name in names.split():
                globals()[name] = getattr(import_module(f"{__name__}.{home}"), name)
                return globals()[name]
        return import_module(f"{__name__}.{name}")
