"""Plays scenarios under many schedules, and keeps the count and the first failure of each check."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from random import Random
from typing import TypeVar

from recon_props.checks.check import CANONICAL
from recon_props.checks.judge import Finding
from recon_props.engine.faults import SITE_FAULTS
from recon_props.engine.policies import Policy
from recon_props.engine.policies.lockstep import LockStep
from recon_props.engine.policies.pct import Pct
from recon_props.engine.policies.pinned import IN_TURN
from recon_props.engine.policies.random_walk import RandomWalk
from recon_props.engine.policies.sweep import MAX_PREEMPTIONS, Sweep
from recon_props.errors import CannotRun
from recon_props.ledger.adapter import Raised
from recon_props.ledger.history import UNKNOWN
from recon_props.ledger.scenario import Fault, Operation, Scenario
from recon_props.ledger.script import Script
from recon_props.output.results import Tally
from recon_props.run.budget import SWEPT_CLIENTS
from recon_props.run.play import Play
from recon_props.run.simulator import Simulator, pinned
from recon_props.run.smaller import renamed

T = TypeVar("T")

SWEEP, RANDOM, PCT, LOCK_STEP = "sweep", "random", "pct", "lock-step"
POLICIES = (RANDOM, PCT, LOCK_STEP)

_MIX = (RANDOM, PCT) * 4 + (LOCK_STEP,)
_LONGEST_TURNS = (3, 8, 20, 60)
_ENOUGH_CALLS = 30
_MISTAKES = ("TypeError", "AttributeError", "NameError")
#: The share of what is left that each number of preemptions may take at first.
_SHARES = (0.25, 0.75, 1.0)
#: The share of schedules that are observed only at rest, where reads can hide a race.
_REST_ONLY = 0.4


@dataclass(frozen=True)
class Failure:
    finding: Finding
    #: With the schedule that showed it.
    scenario: Scenario
    at_rest_only: bool
    found_by: str
    switches: int
    #: The machine's example, from 1; 0 in the sweep.
    iteration: int = 0


@dataclass
class Search:
    """Use it inside `Simulator.run`."""

    simulator: Simulator
    #: Stop at the first failure of this check.
    wanted: str | None = None
    #: Stop this many schedules after the first canonical failure.
    patience: int | None = None
    #: Stop after this many schedules.
    limit: float = float("inf")
    on_play: Callable[[Play], None] | None = None
    tally: Tally = field(default_factory=Tally)
    failures: dict[str, Failure] = field(default_factory=dict)
    iteration: int = 0
    #: For each method of the project's own, what its calls raised; `None` once one was answered.
    _unanswered: dict[str, list[Raised] | None] = field(default_factory=dict)

    @property
    def done(self) -> bool:
        return self.tally.schedules >= self.limit

    def attempt(
        self,
        script: Script,
        policy: Policy,
        found_by: str,
        at_rest_only: bool = False,
        seed: int | None = None,
    ) -> Play:
        play = self.simulator.play(script, policy, at_rest_only, seed)
        self._count(play)
        if self.on_play is not None:
            self.on_play(play)
        for check, finding in play.findings.items():
            if check not in self.failures:
                self.failures[check] = Failure(
                    finding, play.pinned(), at_rest_only, found_by, play.switches, self.iteration
                )
            if check == self.wanted:
                self.limit = 0
            elif self.patience is not None and play.judge.blocked:
                # A loop without end costs as much as hundreds of schedules.
                slow = play.stuck is not None and play.stuck.kind != "deadlock"
                self.limit = min(self.limit, self.tally.schedules + (0 if slow else self.patience))
        return play

    def _count(self, play: Play) -> None:
        tally, history, steps = self.tally, play.history, len(play.trace)
        tally.schedules += 1
        tally.raced += play.raced
        tally.steps += steps
        tally.unseen += min(play.unseen, steps)
        tally.work += steps + 10 * play.script.size + 4 * play.sim.stalled
        tally.unexplained += history.unexplained
        if play.judge.stamps.sources:
            tally.time_sources.update(play.judge.stamps.sources)
        if play.judge.checked:
            tally.checked |= play.judge.checked
        for attempt in history.troubled + history.flying:
            if attempt.fault is None:
                tally.failed_calls += attempt.outcome == UNKNOWN
            else:
                kind = attempt.order.operation.kind
                tally.fault_sites.add((attempt.fault, kind, attempt.plan.at))
        for attempt in () if play.script.predictable else history.attempts:
            if attempt.fault is None and attempt.order.operation.kind == "call":
                name = attempt.order.operation.name
                if attempt.outcome != UNKNOWN or attempt.error is None:
                    self._unanswered[name] = None
                elif (errors := self._unanswered.setdefault(name, [])) is not None:
                    errors[_ENOUGH_CALLS - 1 :] = [attempt.error]

    def require_answers(self, only_mistakes: bool = False) -> None:
        """An operation that raises every time tests nothing, so that is no pass.

        One scenario may well hold a call that must fail, so there only a plain mistake counts.
        """
        for name, errors in self._unanswered.items() if not self.failures else ():
            mistake = bool(errors) and all(error.kind in _MISTAKES for error in errors or ())
            if errors and (mistake or (len(errors) == _ENOUGH_CALLS and not only_mistakes)):
                raise CannotRun(
                    f"Every call of {name} raised, so it tested nothing: {errors[-1]}\n"
                    "Check its arguments. If it is meant to refuse, raise Rejected."
                )

    def _modes(self) -> tuple[bool, ...]:
        return (False, True) if self.simulator.reads_write else (False,)

    def follow(self, script: Script) -> None:
        """The scenario's own schedule."""
        for at_rest_only in self._modes():
            if not self.done:
                self.attempt(script, pinned(script.scenario), SWEEP, at_rest_only)

    def march(self, script: Script) -> None:
        """The two schedules that matter most for a crowd: one by one, and all abreast."""
        for policy, name in ((IN_TURN, SWEEP), (LockStep(), LOCK_STEP)):
            for at_rest_only in self._modes():
                if not self.done:
                    self.attempt(script, policy, name, at_rest_only)

    def sweep(self, scenarios: Iterable[Scenario], budget: int) -> bool:
        """Every fault site, and every schedule of up to two preemptions. Did it finish?"""
        end, complete = self.tally.schedules + budget, True
        trees = []
        for scenario in scenarios:
            for script in self._at_every_site(scenario):
                if len(script.clients) > SWEPT_CLIENTS:
                    self.march(script)
                    complete = False
                else:
                    trees += [(script, mode, Sweep(budget)) for mode in self._modes()]
        for shares in (_SHARES, (1.0,) * len(_SHARES)):
            for level in range(MAX_PREEMPTIONS + 1):
                # Whatever the budget, each scenario is played once.
                least = len(trees) if level == 0 and shares is _SHARES else 0
                count = max(least, int((end - self.tally.schedules) * shares[level]))
                walks = [zip(itertools.repeat(tree), tree[2].level(level)) for tree in trees]
                for (script, mode, _), branch in itertools.islice(_in_turn(walks), count):
                    if self.done:
                        return False
                    self.attempt(script, branch, SWEEP, mode)
        return complete and all(tree.complete for _, _, tree in trees)

    def _at_every_site(self, scenario: Scenario) -> Iterator[Script]:
        """The scenario as it is, then with each of its faults at each other place it can strike."""
        script = self.simulator.script(scenario)
        yield script
        faulty = [op for op in scenario.operations() if op.fault and op.fault.kind in SITE_FAULTS]
        for operation in dict.fromkeys(faulty) if not self.done else ():
            assert operation.fault is not None
            kind = operation.fault.kind
            harmless = _with_fault(scenario, operation, Fault(kind, 0))
            play = self.attempt(self.simulator.script(harmless), IN_TURN, SWEEP)
            plans = [attempt.plan for attempt in play.history.attempts if attempt.plan.at == 0]
            for at in range(1, 1 + max((plan.passed.get(kind, 0) for plan in plans), default=0)):
                if at != operation.fault.at:
                    yield self.simulator.script(_with_fault(scenario, operation, Fault(kind, at)))

    def wander(
        self, script: Script, rng: Random, name: str | None = None, follow: bool = False
    ) -> None:
        """One schedule under a seeded policy; with `follow`, after the scenario's own turns."""
        draw = rng.random
        name = name or _MIX[int(draw() * len(_MIX))]
        policy: Policy
        if name == RANDOM:
            policy = RandomWalk(rng, _LONGEST_TURNS[int(draw() * len(_LONGEST_TURNS))])
        elif name == PCT:
            steps = self.simulator.probe_steps * sum(map(len, script.clients)) // 3
            policy = Pct(rng, 1 + int(draw() * 3), 2 + steps)
        else:
            policy = LockStep(1 + int(draw() ** 2 * 4))
        if follow and script.scenario.schedule:
            policy = pinned(script.scenario, policy)
        at_rest_only = self.simulator.reads_write and draw() < _REST_ONLY
        self.attempt(script, policy, name, at_rest_only, int(draw() * 1000))

    def hunt(self, scenario: Scenario, swept: int, drawn: int, first: str | None = None) -> None:
        """Its own schedule, then a sweep, then the seeded policies, beginning with `first`."""
        script = self.simulator.script(scenario)
        self.follow(script)
        complete = not self.done and self.sweep([scenario], swept)
        alone = complete and len(script.clients) < 2 and not self.simulator.is_restless
        rng = Random(scenario.seed)
        for number in range(0 if alone else drawn):
            if self.done:
                return
            early = first if first in POLICIES and number < drawn // 2 else None
            self.wander(script, rng, early)

    def again(self, scenario: Scenario, found_by: str | None) -> None:
        """Look for a known failure, in code and in a process that may both have changed since."""
        simulator, allowed = self.simulator, self.simulator.budget
        script = simulator.script(scenario)
        simulator.meet(script)
        self.hunt(scenario, allowed.reproduce_sweep, allowed.reproduce_random, found_by)
        # It may hang on how this process hashes the names, as when locks are striped or taken
        # in the order of a set. Other names hash otherwise.
        racing = len(script.clients) > 1 and script.predictable and self.wanted in CANONICAL
        for salt in range(allowed.reproduce_random // 3 if racing else 0):
            if not self.done:
                names = {name: f"{name}{salt}" for name in scenario.baseline}
                salted = simulator.script(renamed(scenario, names))
                self.follow(salted)
                if not self.done:  # its schedule may be out of date as well
                    self.attempt(salted, LockStep(), LOCK_STEP)
        self.require_answers(only_mistakes=True)


def _in_turn(walks: Sequence[Iterator[T]]) -> Iterator[T]:
    """One from each in turn, so that a budget that runs out is shared evenly."""
    while walks:
        going = []
        for walk in walks:
            if (item := next(walk, None)) is not None:
                going.append(walk)
                yield item
        walks = going


def _with_fault(scenario: Scenario, operation: Operation, fault: Fault) -> Scenario:
    def struck(operations: Iterable[Operation]) -> list[Operation]:
        return [replace(op, fault=fault) if op == operation else op for op in operations]

    clients = tuple(tuple(struck(client)) for client in scenario.clients)
    return replace(scenario, clients=clients, before=tuple(struck(scenario.before)))
