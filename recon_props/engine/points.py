"""What rewritten code calls: each function here is where one step ends and the next begins."""

from __future__ import annotations

from _thread import get_ident
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TypeVar

from recon_props.engine.actors import ACTORS, OBSERVER, Abort, Actor
from recon_props.engine.rewrite import BETWEEN, LIVE, LOOP, POINT, SITES
from recon_props.engine.scheduler import HOOKS, SPIN_LAPS
from recon_props.engine.sites import Site
from recon_props.engine.stuck import endless

#: Loop laps after which a read of the observer's counts as a spin; a long schedule allows more.
OBSERVER_LAPS = 20

T = TypeVar("T")


def point(site: Site | int) -> None:
    """End the running actor's step; the next begins at `site`. This is the hottest code."""
    actor = ACTORS.get(get_ident())
    if actor is None:
        return
    if isinstance(site, int):
        site = SITES[site]
    sim = actor.sim
    if actor.quiet:
        if sim.record is not None:
            sim.passed.append((actor, site))
        return
    if actor.fresh:
        actor.fresh = False
        actor.site = sim.trace[-1] = site
        return
    if actor.site.clean != site.region:
        sim.dirty = True
    if sim.record is None and sim.blind_while in sim.held:
        sim.unseen += 1
    elif sim.dirty or sim.record is not None:
        sim.end_step(actor)
    actor.site = site
    if len(sim.trace) < sim.until:
        sim.trace.append(site)
    elif not sim.aborting:
        sim.switch(actor, False)


def between(site: int, value: T) -> T:
    if HOOKS[LIVE]:
        point(site)
    return value


def loop(site: int) -> None:
    actor = ACTORS.get(get_ident())
    if actor is not None:
        lap(actor, SITES[site])


def lap(actor: Actor, site: Site) -> None:
    """`actor` goes round a loop, or sleeps: it may be waiting for another."""
    sim = actor.sim
    if sim.aborting:
        raise Abort
    actor.laps += 1
    if actor.number == OBSERVER:
        if actor.laps > OBSERVER_LAPS + sim.patience:
            sim.give_way(actor)
    elif not actor.quiet:
        if actor.laps >= SPIN_LAPS:
            actor.site = site
            sim.give_way(actor)
    else:
        sim.quiet_laps += 1
        if sim.quiet_laps > sim.stall_limit:
            sim.halt(endless(sim.actors, sim.held))
        if actor is sim.director and sim.alive and actor.laps >= SPIN_LAPS:
            sim.give_way(actor)


@contextmanager
def unbroken() -> Iterator[None]:
    """Run a block as part of one step: for library code that holds a lock that we cannot see."""
    actor = ACTORS.get(get_ident())
    if actor is None or actor.quiet:
        yield
        return
    actor.quiet = True
    try:
        yield
    finally:
        actor.quiet = False
        actor.sim.dirty = HOOKS[LIVE] = True


HOOKS.update({LIVE: False, POINT: point, BETWEEN: between, LOOP: loop})
