"""`explore` and `reproduce`: one scenario, under many schedules."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

from recon_props.checks.check import CANONICAL, Check, full_id, specificity
from recon_props.errors import CannotRun
from recon_props.ledger.adapter import Factory
from recon_props.ledger.scenario import Scenario
from recon_props.output.results import Violation
from recon_props.output.story import tell
from recon_props.project.root import read_project
from recon_props.project.settings import Settings, load_settings
from recon_props.project.suggest import suggest
from recon_props.run.search import Search
from recon_props.run.story import narrate
from recon_props.run.subject import Subject
from recon_props.testing.host import hosted


class LedgerViolation(AssertionError):
    """A check failed. The message is the story."""

    def __init__(self, violations: Sequence[Violation], notes: Sequence[str] = ()) -> None:
        super().__init__("\n\n".join([*map(tell, violations), *notes]))
        self.violations = list(violations)
        #: The reproducers that were written for them.
        self.reproducers: list[str] = []


@dataclass(frozen=True)
class Exploration:
    schedules: int
    steps: int
    #: One for each check that failed, the most specific first.
    violations: list[Violation]
    #: Was every schedule of up to two preemptions tried?
    sweep_complete: bool


def settings_for(ledger: Factory, **flags: Any) -> Settings:
    """The settings of the project that we run in, or else of the one that holds the adapter."""
    start = Path.cwd()
    home = getattr(inspect.getmodule(getattr(ledger, "func", ledger)), "__file__", None)
    if home and not (here := read_project(start)).table and not here.vibeflow:
        there = read_project(Path(home).parent)
        start = there.root if there.table or there.vibeflow else start
    return load_settings(start, **flags)


def _subject(ledger: Factory, scenario: Scenario, checks: Sequence[Check] | None) -> Subject:
    if not isinstance(scenario, Scenario):
        raise CannotRun(f"{scenario!r} is no Scenario(baseline={{...}}, clients=[...]).")
    subject = Subject(ledger, settings_for(ledger), checks)
    subject.simulator.script(scenario)  # its mistakes are told before anything runs
    return subject


def explore(
    ledger: Factory,
    scenario: Scenario,
    schedules: int = 1000,
    seed: int = 1337,
    checks: Sequence[Check] | None = None,
) -> Exploration:
    """Play `scenario` under exactly `schedules` schedules: a sweep, then seeded random ones."""
    if type(schedules) is not int or schedules < 1:
        raise CannotRun(f"explore: schedules is {schedules!r}. Give a whole number from 1.")
    with hosted():
        simulator = _subject(ledger, scenario, checks).simulator
        simulator.keepable = set()  # the baseline is the caller's own
        script, rng, search = (
            simulator.script(scenario),
            Random(seed),
            Search(simulator, limit=schedules),
        )

        def work() -> Exploration:
            simulator.meet(script)
            if scenario.schedule:
                search.follow(script)
            complete = search.sweep([scenario], schedules // 2)
            while not search.done:
                search.wander(script, rng)
            search.require_answers(only_mistakes=True)
            failed = sorted(search.failures, key=specificity)
            found = [replace(narrate(simulator, search.failures[c]), seed=seed) for c in failed]
            if not found and not search.tally.raced:
                raise CannotRun(
                    "The ledger refused the scenario's baseline, so nothing was tested."
                )
            return Exploration(search.tally.schedules, search.tally.steps, found, complete)

        return simulator.run(work)


def reproduce(
    ledger: Factory,
    scenario: Scenario,
    check: str,
    checks: Sequence[Check] | None = None,
    found_by: str | None = None,
) -> None:
    """Raise an `AssertionError` that tells the story, if `scenario` can break `check`.

    The scenario's own schedule is tried first, then a sweep, then the seeded policies from
    `found_by` on. So it fails for as long as the bug is there, however the code is moved about.
    """
    __tracebackhide__ = True
    with hosted():
        violation = find_again(_subject(ledger, scenario, checks), scenario, check, found_by)
    if violation is not None:
        raise LedgerViolation([violation])


def find_again(
    subject: Subject, scenario: Scenario, check: str, found_by: str | None
) -> Violation | None:
    simulator, wanted = subject.simulator, full_id(check)
    if wanted not in (known := [*CANONICAL, *simulator.local.ids]):
        raise CannotRun(
            f"There is no check {check}. {suggest(check, known)}\nA rule of the project's own "
            "must be in its rules files, or be given as checks=[...]."
        )
    simulator.keepable -= {wanted}
    search = Search(simulator, wanted=wanted)

    def work() -> Violation | None:
        search.again(scenario, found_by)
        failure = search.failures.get(wanted)
        if failure is None and not search.tally.raced and scenario.clients:
            # Something else stops the scenario from starting, so we cannot say that it is fixed.
            if not search.failures:
                raise CannotRun(
                    "The ledger refused the scenario's baseline, so nothing was tested."
                )
            failure = search.failures[min(search.failures, key=specificity)]
        return narrate(simulator, failure, replays=0) if failure else None

    return simulator.run(work)
