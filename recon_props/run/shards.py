"""The work of a run, cut by pattern and iteration, whatever the number of workers."""

from __future__ import annotations

import hashlib
import pickle
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from random import Random
from typing import TYPE_CHECKING

from recon_props.ledger.scenario import Scenario
from recon_props.output.results import Tally, Violation
from recon_props.run import budget, smaller
from recon_props.run.determinism import Transcript
from recon_props.run.search import Failure, Search
from recon_props.run.shrink import Shrinker
from recon_props.run.story import narrate

if TYPE_CHECKING:
    from recon_props.run.subject import Subject

#: A project's own machine has no list of smallest scenarios, so this many of its examples are
#: drawn and the smallest are swept; and each of its examples gets more schedules than ours.
_DRAWN, _SWEPT, _SCHEDULES_AN_EXAMPLE = 200, 40, 3


@dataclass(frozen=True)
class Packed:
    """A failure, which the process that only passes it on need not be able to unpack."""

    check: str
    expected: str
    actual: str
    pattern: str
    data: bytes


@dataclass(frozen=True)
class ShardResult:
    tally: Tally
    failures: tuple[Packed, ...]
    digest: str
    transcript: bytes
    cpu_seconds: float
    complete: bool


@dataclass(frozen=True)
class Shard:
    """Examples `start + 1` to `start + count` of a pattern; with no count, its sweep."""

    pattern: str
    start: int = 0
    count: int = 0

    def __call__(self, subject: Subject) -> ShardResult:
        began, transcript = time.process_time(), Transcript()
        patience = subject.simulator.budget.after_failure
        search = Search(subject.simulator, patience=patience, on_play=transcript.add)
        complete = self._examples(subject, search) if self.count else self._sweep(subject, search)
        failures = tuple(
            Packed(check, f.finding.expected, f.finding.actual, self.pattern, pickle.dumps(f))
            for check, f in search.failures.items()
        )
        digest = hashlib.sha256(transcript.summaries().encode(errors="replace")).hexdigest()
        seconds = time.process_time() - began
        return ShardResult(search.tally, failures, digest, transcript.packed(), seconds, complete)

    def _key(self, subject: Subject) -> str:
        return f"{subject.settings.seed}/{self.pattern}/{self.start}/{bool(self.count)}"

    def _sweep(self, subject: Subject, search: Search) -> bool:
        from recon_props.patterns.machine import examples
        from recon_props.patterns.probes import probes

        simulator, workload = subject.simulator, subject.workload
        machine = subject.patterns[self.pattern]
        smallest, largest = list(machine.smallest(workload)), list(machine.largest(workload))
        drawn = not smallest and not largest
        if drawn:
            # It has checks and operations that no other pattern reaches, so it goes on to the end.
            search.patience = subject.simulator.budget.sweep
            made = examples(machine, workload, self._key(subject), _DRAWN)
            smallest = _one_of_each_shape(made)[:_SWEPT]

        def sweep() -> bool:
            for scenario in smallest if drawn else ():
                simulator.meet(simulator.script(scenario))
            first = [] if drawn else list(probes(workload))
            complete = search.sweep([*first, *smallest], subject.simulator.budget.sweep)
            for scenario in largest:
                search.march(simulator.script(scenario))
            return complete and bool(smallest)

        return simulator.run(sweep)

    def _examples(self, subject: Subject, search: Search) -> bool:
        from recon_props.patterns.canonical import CanonicalPattern
        from recon_props.patterns.machine import examples

        simulator, machine = subject.simulator, subject.patterns[self.pattern]
        scenarios = examples(machine, subject.workload, self._key(subject), self.count)
        own = not issubclass(machine, CanonicalPattern)
        rng = Random(self._key(subject))

        def play() -> bool:
            for number, scenario in enumerate(scenarios, self.start + 1):
                if search.done:
                    return False
                search.iteration = number
                search.tally.iterations += 1
                script = simulator.script(scenario)
                if own:
                    simulator.meet(script)
                    search.follow(script)
                for _ in range(_SCHEDULES_AN_EXAMPLE if own else 1):
                    search.wander(script, rng, follow=True)
            if not self.start:
                search.require_answers()
            return True

        return simulator.run(play)


def _one_of_each_shape(scenarios: list[Scenario]) -> list[Scenario]:
    """For each sequence of operations, the one with the largest amounts; the shortest first."""
    shapes: dict[object, Scenario] = {}
    for scenario in sorted(scenarios, key=smaller.size):
        if len(scenario.clients) <= budget.SWEPT_CLIENTS:
            shape = tuple(tuple((op.kind, op.name, op.fault) for op in c) for c in scenario.clients)
            shapes[shape] = replace(scenario, schedule=())
    return list(shapes.values())


def example_shards(pattern: str, iterations: int) -> Iterator[Shard]:
    for start in range(0, iterations, budget.SHARD):
        yield Shard(pattern, start, min(budget.SHARD, iterations - start))


@dataclass(frozen=True)
class Diagnose:
    """Shrink a failure, measure how surely it fails again, and tell its story."""

    failure: Packed

    def __call__(self, subject: Subject) -> Violation:
        simulator = subject.simulator
        failure: Failure = pickle.loads(self.failure.data)

        def diagnose() -> Violation:
            simulator.meet(simulator.script(failure.scenario))
            shrunk = Shrinker(simulator, failure).shrink()
            return narrate(simulator, shrunk, pattern=self.failure.pattern)

        return replace(simulator.run(diagnose), seed=subject.settings.seed)
