"""Shrinks a failure: fewest clients, operations and switches, and smallest amounts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal

from recon_props.errors import CannotRun
from recon_props.ledger.scenario import Scenario, Turn
from recon_props.run import budget, smaller
from recon_props.run.search import SWEEP, Failure, Search
from recon_props.run.simulator import Simulator

#: A schedule with no more turns than this is kept whole: it reads as the story.
_FEW_TURNS = 5


class Shrinker:
    """Use it inside `Simulator.run`. Its budget is a count of steps, never a time."""

    def __init__(self, simulator: Simulator, failure: Failure) -> None:
        self.simulator = simulator
        self.best = failure
        self._check = failure.finding.check
        self._budget = simulator.budget
        self._left = self._budget.shrink_steps
        self._tried: set[str] = set()

    def shrink(self) -> Failure:
        original = self.best
        shapes = (smaller.fewer_clients, smaller.simpler_operations, smaller.fewer_accounts)
        while sum(map(self._repeat, (*shapes, self._smaller_amounts))):
            pass
        self._left = max(self._left, 0) + self._budget.shrink_steps // 2
        self._adopt(smaller.tidied(self.best.scenario), self._budget.shrink_schedules)
        self._fewest_switches()
        self._shortest_schedule()
        return replace(self.best, iteration=original.iteration)

    def _smaller_amounts(self, scenario: Scenario) -> Iterator[Scenario]:
        script = self.simulator.script(scenario)
        return smaller.smaller_amounts(scenario, max(script.units, default=Decimal(1)))

    def _repeat(self, change: Callable[[Scenario], Iterator[Scenario]]) -> bool:
        """Apply one kind of change for as long as it helps. Did it?"""
        before = self.best
        while any(map(self._adopt_smaller, change(self.best.scenario))):
            pass
        return self.best is not before

    def _adopt_smaller(self, candidate: Scenario) -> bool:
        if self._left <= 0 or not smaller.size(candidate) < smaller.size(self.best.scenario):
            return False
        if smaller.repeats(candidate) > smaller.repeats(self.best.scenario):
            return False  # a payment to oneself is another story, and a harder one to read
        name = repr(replace(candidate, schedule=()))
        if name in self._tried:
            return False
        self._tried.add(name)
        return self._adopt(candidate, self._budget.shrink_schedules)

    def _adopt(self, candidate: Scenario, schedules: int, fewer_switches: bool = False) -> bool:
        search = Search(self.simulator, wanted=self._check)

        def spend(_: object) -> None:
            if search.tally.work > self._left:
                search.limit = 0

        search.on_play = spend
        crowd = len(candidate.clients) > budget.SWEPT_CLIENTS
        try:
            if not schedules:
                search.follow(self.simulator.script(candidate))
            else:
                search.hunt(
                    candidate, schedules, 4 if crowd else schedules // 6, self.best.found_by
                )
        except CannotRun:
            return False  # such as a reversal of a posting that is gone
        finally:
            self._left -= search.tally.work
        found = search.failures.get(self._check)
        if found is None or (fewer_switches and found.switches >= self.best.switches):
            return False
        keeps_policy = found.found_by == SWEEP and found.switches > 2
        self.best = replace(found, found_by=self.best.found_by) if keeps_policy else found
        return True

    def _fewest_switches(self) -> None:
        if self.best.switches:  # a sweep meets the schedules with fewest switches first
            bare = replace(self.best.scenario, schedule=())
            self._adopt(bare, self._budget.reproduce_sweep * 2, fewer_switches=True)
        while self.best.switches > 2 and self._left > 0:
            if not any(
                self._adopt(c, 0, True) for c in _calmer(self.best.scenario) if self._left > 0
            ):
                return

    def _shortest_schedule(self) -> None:
        """Drop the turns at the end that would be taken anyway."""
        whole = self.best
        turns = whole.scenario.schedule
        last_switch = max((n + 2 for n, turn in enumerate(turns) if turn.steps), default=0)
        for keep in (0, last_switch, last_switch + 2, last_switch + 8):
            if keep == 0 or (keep < len(turns) and len(turns) > _FEW_TURNS):
                shorter = replace(whole.scenario, schedule=turns[:keep])
                if self._adopt(shorter, 0) and self.best.switches <= whole.switches:
                    self.best = replace(self.best, scenario=shorter, found_by=whole.found_by)
                    return
        self.best = whole


def _calmer(scenario: Scenario) -> Iterator[Scenario]:
    """The schedule with some turns of one actor joined, or with a turn left to run out."""
    turns = scenario.schedule
    by_actor: dict[int, int] = {}
    for turn in turns:
        if turn.steps is not None:
            by_actor[turn.actor] = by_actor.get(turn.actor, 0) + turn.steps
    for slack in (0, 1, -1):
        joined = [Turn(actor, max(1, steps + slack)) for actor, steps in by_actor.items()]
        yield replace(scenario, schedule=tuple(joined))
    for at, turn in enumerate(turns):
        if turn.steps is None:
            continue
        later = next((n for n in range(at + 1, len(turns)) if turns[n].actor == turn.actor), None)
        if later is not None:
            more = turns[later].steps
            both = Turn(turn.actor, more and turn.steps + more)
            between, tail = turns[at + 1 : later], turns[later + 1 :]
            yield replace(scenario, schedule=(*turns[:at], both, *between, *tail))
            yield replace(scenario, schedule=(*turns[:at], *between, both, *tail))
        yield replace(scenario, schedule=(*turns[:at], Turn(turn.actor), *turns[at + 1 :]))
