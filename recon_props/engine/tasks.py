"""Coroutines that work for a threaded actor, where they never suspend, and for a task alike."""

from __future__ import annotations

import types
from collections.abc import Awaitable, Coroutine, Generator
from typing import Any, TypeVar

from recon_props.engine.actors import Actor, current
from recon_props.engine.points import point
from recon_props.engine.sites import Site

T = TypeVar("T")


class NeedsLoop(Exception):
    """The code under test turned out to be async, in a schedule that has no event loop."""


async def finish(awaitable: Awaitable[T]) -> T:
    actor = current()
    assert actor is not None
    if actor.sim.loop is None:
        if isinstance(awaitable, Coroutine):
            awaitable.close()
        actor.sim.halt(NeedsLoop())
    return await awaitable


@types.coroutine
def next_step(actor: Actor, site: Site) -> Generator[None, Any, None]:
    """End the actor's step. What it does up to its next point will be part of the next."""
    if actor.number > 0 and actor.sim.loop is not None:
        yield
    elif not actor.quiet:
        point(site)
        actor.fresh = True


async def wait_for_wake(actor: Actor, reason: object) -> None:
    """Wait for `Simulation.wake`."""
    if actor.sim.loop is None:
        actor.sim.park(actor, reason)
        actor.fresh = True
    else:
        await actor.sim.loop.park(reason)
