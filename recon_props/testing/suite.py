"""Patterns as pytest tests: `suite(Adapter)`, and a machine's `TestCase`."""

from __future__ import annotations

import inspect
import re
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from recon_props.checks.check import CANONICAL, Check
from recon_props.errors import CannotRun
from recon_props.ledger.adapter import Factory, defined_at
from recon_props.output import artifacts
from recon_props.output.results import Tally, Violation
from recon_props.patterns.catalog import CANONICAL as PATTERNS
from recon_props.patterns.machine import LedgerMachine, pattern_id
from recon_props.project.rules import load_rules
from recon_props.project.settings import Settings
from recon_props.project.strategy import load_patterns
from recon_props.project.suggest import suggest
from recon_props.run import saved
from recon_props.run.shards import Diagnose, Packed, Shard, example_shards
from recon_props.run.subject import Subject, name_of
from recon_props.testing import host
from recon_props.testing.library import LedgerViolation, settings_for


class NotChecked(UserWarning):
    """One of the project's own checks never applied, so a pass says nothing about it."""


def suite(
    ledger: Callable[..., Any],
    *,
    seed: int | None = None,
    iterations: int | None = None,
    max_concurrency: int | None = None,
    ring_size: int | None = None,
    patterns: Sequence[str] | None = None,
    checks: Sequence[Check] | None = None,
) -> type:
    """A class with a pytest test for each pattern. Give it a name that starts with `Test`.

    Arguments that `ledger` requires are filled by the pytest fixtures of those names.
    """
    flags = {"max_concurrency": max_concurrency, "ring_size": ring_size, "patterns": patterns}
    settings = settings_for(ledger, seed=seed, iterations=iterations, **flags)
    folders = settings.root, settings.output_dir
    spec = load_rules(*folders, getattr(ledger, "spec", None), precondition=False).spec
    known = [*PATTERNS, *(pattern.id for pattern in load_patterns(*folders, spec))]
    for name in patterns or ():
        if name.upper() not in known:
            raise CannotRun(f"suite: no pattern is called {name}. {suggest(name, known)}")
    fixtures = [
        name
        for name, parameter in inspect.signature(ledger).parameters.items()
        if parameter.default is parameter.empty
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]

    def test_of(pattern: str) -> Callable[..., None]:
        def test(self: object, **given: object) -> None:
            __tracebackhide__ = True
            chosen = settings_for(ledger, **_options(seed, iterations), **flags)
            _test(ledger, given, chosen, pattern, checks)

        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [inspect.Parameter(name, kind) for name in ("self", *fixtures)]
        vars(test)["__signature__"] = inspect.Signature(parameters)
        return test

    selected = [name for name in known if not settings.patterns or name in settings.patterns]
    tests = {"test_" + re.sub(r"\W", "_", name.lower()): test_of(name) for name in selected}
    return type("TestLedger", (), tests)


def test_machine(machine: type[LedgerMachine], hypothesis_settings: Any) -> None:
    __tracebackhide__ = True
    if (ledger := machine.ledger) is None:
        raise CannotRun(
            f"{defined_at(machine)}: give {machine.__name__} its adapter: ledger = Adapter"
        )
    own_seed = getattr(machine, "_hypothesis_internal_use_seed", None)
    settings = settings_for(ledger, **_options(own_seed, hypothesis_settings.max_examples))
    _test(ledger, {}, settings, pattern_id(machine), machine.checks, [machine])


def _options(seed: int | None, iterations: int | None) -> dict[str, int | None]:
    """An option on pytest's command line beats the code."""
    given = {"seed": seed, "iterations": iterations}
    return {
        name: value if host.option(name) is None else host.option(name)
        for name, value in given.items()
    }


def _test(
    ledger: Callable[..., Any],
    fixtures: dict[str, object],
    settings: Settings,
    pattern: str,
    checks: Sequence[Check] | None,
    machines: Sequence[type[LedgerMachine]] = (),
) -> None:
    __tracebackhide__ = True
    factory: Factory = partial(ledger, **fixtures) if fixtures else ledger
    name = _importable(ledger, settings.root)
    try:
        with host.hosted():
            subject = Subject(factory, settings, checks, machines)
            violations = _violations(subject, pattern, name)
    except CannotRun as error:
        raise error.with_traceback(None) from None  # the message says it all
    if not violations:
        return
    from recon_props.output.reproducer import Origin, scenario_code

    if name is None:
        note = "No reproducer was written: define the adapter at the top of a module to get one."
        raise LedgerViolation(violations, [note, scenario_code(violations[0])])
    command = f"pytest --recon-seed {settings.seed} --recon-iterations {settings.iterations}"
    own = {c.id: n for c in subject.unlisted if (n := _importable(c.function, settings.root))}
    origin = Origin(name, command, own, list(fixtures))
    written = [
        f.test
        for f in artifacts.file_all(artifacts.new_run(settings), settings, violations, origin)
    ]
    failure = LedgerViolation(violations, [f"Reproducer: {path}" for path in written])
    failure.reproducers = written
    raise failure


def _violations(subject: Subject, pattern: str, ledger: str | None) -> list[Violation]:
    settings, tally = subject.settings, Tally()
    retries = [
        retry
        for retry in saved.load(settings.output_dir)
        if (retry.stored["ledger"], retry.stored["patternId"]) == (ledger, pattern)
    ]
    failures: dict[str, Packed] = {}
    for shard in (Shard(pattern), *example_shards(pattern, settings.iterations)):
        result = shard(subject)
        tally.add(result.tally)
        failures = {**{failure.check: failure for failure in result.failures}, **failures}
        if failures.keys() & CANONICAL:
            break
    shrunk = [Diagnose(failure)(subject) for failure in failures.values()]
    found = saved.merge(settings.output_dir, ledger, shrunk, [retry(subject) for retry in retries])
    if not found and not tally.raced:
        raise CannotRun(f"The ledger refused every baseline of {pattern}, so nothing was tested.")
    if not found and (never := [c for c in subject.simulator.local.ids if c not in tally.checked]):
        warnings.warn(f"not checked under {pattern}: {', '.join(never)}", NotChecked, stacklevel=1)
    return found


def _importable(thing: Any, root: Path) -> str | None:
    """`module:name` as seen from the project's root. pytest may know the module by another name."""
    if (name := name_of(thing)) is None:
        return None
    module, _, attribute = name.partition(":")
    path = Path(inspect.getfile(thing)).resolve().with_suffix("")
    if "-packages" not in str(path):
        for folder in (root.resolve() / "src", root.resolve()):
            if path.is_relative_to(folder):
                module = ".".join(path.relative_to(folder).parts).removesuffix(".__init__")
                break
    return f"{module}:{attribute}"
