"""Every schedule with no preemption, then every one with one, then with two."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Sequence

from recon_props.engine.actors import Actor
from recon_props.engine.policies import UNBOUNDED, next_in_turn

MAX_PREEMPTIONS = 2

#: (step, actor number) for each choice that is not the default, in order.
Detours = tuple[tuple[int, int], ...]


class Sweep:
    """A walk over the tree of schedules. Run each policy that it yields before taking the next."""

    def __init__(self, budget: int) -> None:
        self._waiting: list[deque[Detours]] = [deque() for _ in range(MAX_PREEMPTIONS + 1)]
        self._waiting[0].append(())
        self._budget = budget
        self._dropped = False

    @property
    def complete(self) -> bool:
        return not self._dropped and not any(self._waiting)

    def level(self, preemptions: int) -> Iterator[Branch]:
        waiting = self._waiting[preemptions]
        while waiting:
            yield Branch(self, waiting.popleft(), preemptions)

    def add(self, detours: Detours, preemptions: int) -> None:
        if len(self._waiting[preemptions]) < self._budget:
            self._waiting[preemptions].append(detours)
        else:
            self._dropped = True  # it could never be run, so memory stays within the budget


class Branch:
    """Takes its detours, then the defaults, and notes each other choice as a branch to come."""

    def __init__(self, sweep: Sweep, detours: Detours, preemptions: int) -> None:
        self._sweep = sweep
        self._detours = detours
        self._ahead = list(reversed(detours))
        self._preemptions = preemptions

    def choose(
        self, runnable: Sequence[Actor], last: Actor, free: bool, step: int
    ) -> tuple[Actor, int]:
        chosen = next_in_turn(runnable, last) if free else last
        ahead, may_preempt = self._ahead, self._preemptions < MAX_PREEMPTIONS
        if not ahead:
            # Whoever spins is owed a fair turn, or the tree would have no end.
            cost = self._preemptions + (not free or (last.waiting is None and not last.done))
            for actor in runnable if cost <= MAX_PREEMPTIONS else ():
                if actor is not chosen:
                    self._sweep.add((*self._detours, (step, actor.number)), cost)
        elif ahead[-1][0] <= step:
            number = ahead.pop()[1]
            chosen = next((actor for actor in runnable if actor.number == number), chosen)
        if ahead:
            return chosen, max(1, ahead[-1][0] - step)
        return chosen, 1 if may_preempt else UNBOUNDED
