"""How much work each part of a run may do. All are counts, so that no timing changes a result."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    #: Schedules in one pattern's sweep.
    sweep: int
    #: Schedules that a pattern goes on for once it has failed, to find the other checks it breaks.
    after_failure: int
    #: Steps spent in shrinking one failure, and schedules spent on each smaller scenario.
    shrink_steps: int
    shrink_schedules: int
    #: Schedules that a reproducer sweeps, and then draws, before it passes.
    reproduce_sweep: int
    reproduce_random: int
    #: One example in this many has a crowd of clients.
    crowd_rarity: int


IN_MEMORY = Budget(4000, 300, 1_500_000, 120, 1000, 200, 150)
#: Each read through a thread or task of the ledger's own costs several hand-overs.
WITH_WORKERS = Budget(1000, 300, 300_000, 120, 500, 200, 300)
#: A schedule with SQL in it takes ten to a hundred times as long.
DATABASE = Budget(400, 30, 12_000, 25, 200, 40, 400)

#: Examples in one shard.
SHARD = 250
#: Replays by which a violation's confidence is measured.
REPLAYS = 10
#: A scenario with more clients has too many schedules for a sweep to say anything.
SWEPT_CLIENTS = 5
