"""Databases under the scheduler: what the rest of the engine asks of the drivers."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from recon_props.engine.scheduler import Simulation


@contextmanager
def intercepted() -> Iterator[None]:
    """Connections are ours: around the adapter's import, and around every session."""
    yield


def begin_schedule(sim: Simulation) -> None:
    """On the director's thread, before the ledger is made: put the sandbox back."""


def in_use() -> bool:
    """Has the ledger been seen to use a database?"""
    return False
