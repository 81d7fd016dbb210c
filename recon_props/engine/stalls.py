"""What happens when a schedule does not get on: timeouts, fairness, deadlock and endless loops."""

from __future__ import annotations

import math
from random import Random
from typing import TYPE_CHECKING

from recon_props.engine.actors import OBSERVER, REST, Actor
from recon_props.engine.policies import Policy
from recon_props.engine.policies.random_walk import RandomWalk
from recon_props.engine.stuck import deadlock, endless
from recon_props.errors import CannotRun

if TYPE_CHECKING:
    from recon_props.engine.scheduler import Simulation

#: Steps in one schedule. A 50-client ring under lock-step takes a few thousand.
MAX_STEPS = 2_000_000
#: Once all who can run have given way this often, they only spin, and timeouts may fire.
IDLE_YIELDS = 10


def others(sim: Simulation, spinner: Actor) -> list[Actor]:
    """Who may run once `spinner` has given way."""
    if all(actor.yields >= IDLE_YIELDS for actor in sim.runnable):
        stalling = len(sim.trace) - sim.progress_at > sim.stall_limit // 2
        _time_out(sim, math.inf if stalling else sim.elapsed)
    return [actor for actor in sim.eligible() if actor is not spinner] or [spinner]


def unblock(sim: Simulation) -> None:
    """Nobody can run: fire a timeout, end the race, or find a deadlock."""
    sim.quiet_laps += 1
    if sim.quiet_laps > sim.stall_limit:
        sim.halt(endless(sim.actors, sim.held))
    # The observer may hold what the others wait for, and be able to go on.
    if sim.bystander is not None and sim.bystander.finish():
        return
    if (sim.alive or sim.director.deadline is not None or sim.loop) and _time_out(sim):
        return
    if sim.clients or sim.director.waiting is not REST:
        sim.halt(deadlock(sim.actors, sim.held))
    sim.wake(sim.director)


def outlast(sim: Simulation, seconds: float) -> bool:
    """The running actor sleeps for `seconds`. If nobody else can run, that uses up timeouts.

    No other sleep counts towards them, since a sleeper may wake early and leap the clock.
    """
    if len(sim.runnable) > 1 or sim.host is not None or seconds <= 0:
        return False
    sim.waited_out += seconds
    return _time_out(sim, waited=sim.waited_out)


def _time_out(sim: Simulation, latest: float = math.inf, waited: float = math.inf) -> bool:
    """Fire the earliest timeout, if it is due by `latest` and used up before `waited`."""
    resting = not sim.clients and sim.director.waiting is REST
    due = [
        (actor.deadline, index)
        for index, actor in enumerate(sim.actors)
        if actor.waiting is not None and actor.deadline is not None
        if actor.number != OBSERVER and not (resting and actor.yields > sim.patience)
    ]
    deadline, index = min(due, default=(math.inf, 0))
    if sim.loop is not None and sim.loop.fire_timer(min(deadline, latest), waited, resting):
        return True
    actor = sim.actors[index]
    if not due or deadline > latest or actor.used_up >= waited:
        return False
    sim.slept += max(0.0, deadline - sim.elapsed)
    actor.timeouts += 1
    actor.yields += 1
    sim.wake(actor)
    return True


def when_stalled(sim: Simulation, step: int) -> Policy:
    """Two who back off in step with each other never part, but real ones do: let chance in."""
    if step - sim.progress_at > sim.stall_limit:
        sim.halt(endless(sim.actors, sim.held))
    if step <= MAX_STEPS:
        sim.by_chance = sim.by_chance or RandomWalk(Random(sim.seed), 200)
        return sim.by_chance
    sim.halt(
        CannotRun(
            f"A schedule passed the limit of {MAX_STEPS:,} steps while its operations still "
            f"finished (last at {sim.trace[-1].where}). Lower max-concurrency."
        )
    )
