"""Where a fault can strike, and whether it strikes now."""

from __future__ import annotations

from dataclasses import dataclass, field

from recon_props.engine.actors import OBSERVER, current

WRITE_ERROR = "write-error"
COMMIT_LANDED = "commit-landed"
COMMIT_LOST = "commit-lost"
DROPPED_WRITE = "dropped-write"
CANCEL = "cancel"
SITE_FAULTS = (WRITE_ERROR, COMMIT_LANDED, COMMIT_LOST, DROPPED_WRITE, CANCEL)


@dataclass(slots=True, eq=False)
class Plan:
    """The one fault of an operation: `kind`, at the `at`-th place where that kind can strike."""

    kind: str | None = None
    at: int = 1
    #: How many places for each kind the operation has passed.
    passed: dict[str, int] = field(default_factory=dict)
    #: The step in which it struck.
    struck: int | None = None

    @property
    def needs_site(self) -> bool:
        return self.kind in SITE_FAULTS


def strike(*kinds: str) -> str | None:
    """The running operation is at a place where `kinds` can happen. Which does, if any?"""
    actor = current()
    if actor is None or actor.number == OBSERVER:
        return None
    sim = actor.sim
    if sim.host is not None:
        return None
    # A thread of the code's own may be working for any operation in flight. So that none
    # meets two faults, such a thread is struck only as the schedule's one fault.
    borrowed = actor.number < 0
    for plan in sim.plans if borrowed else [actor.plan] if actor.plan else ():
        for kind in kinds:
            plan.passed[kind] = count = plan.passed.get(kind, 0) + 1
            if kind == plan.kind and count == plan.at and not sim.struck_thread:
                if borrowed and sim.struck:
                    continue
                plan.struck = len(sim.trace)
                sim.struck, sim.struck_thread = True, borrowed
                return kind
    return None
