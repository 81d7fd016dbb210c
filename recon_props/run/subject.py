"""What is under test: the adapter, the project's rules and checks, and the patterns to run."""

from __future__ import annotations

import inspect
import pkgutil
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from recon_props.checks.check import LOCAL, NON_NEGATIVE, TIME, Check, full_id
from recon_props.engine import drivers
from recon_props.engine.patches import patched
from recon_props.errors import CannotRun
from recon_props.ledger.adapter import Factory, broke, defined_at
from recon_props.ledger.workload import Workload
from recon_props.output.results import Overview
from recon_props.project.root import make_importable
from recon_props.project.rules import load_rules
from recon_props.project.settings import Settings
from recon_props.project.suggest import suggest
from recon_props.run.simulator import Simulator

if TYPE_CHECKING:
    from recon_props.patterns.machine import LedgerMachine

REFERENCE = "recon_props:InMemoryLedger"


def imported(name: str, setting: str) -> Any:
    try:
        return pkgutil.resolve_name(name)
    except (Exception, SystemExit) as error:
        module = name.partition(":")[0]
        absent = isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(
            f"{error.name}."
        )
        if absent or (isinstance(error, AttributeError) and module in sys.modules):
            raise CannotRun(
                f"{setting} is {name!r}, but {error}.\n"
                "Name it as it would be imported from the project's root."
            ) from None
        raise broke(
            f"importing {module}", error, module, "Make it import, and run again."
        ) from None


def checks_in(*owners: object) -> list[Check]:
    """The `@check` functions that these modules and classes hold."""
    values = [value for owner in owners if owner for value in vars(owner).values()]
    return list(dict.fromkeys(value for value in values if isinstance(value, Check)))


def checks_of(machine: type[LedgerMachine]) -> list[Check]:
    if machine.checks is not None:
        return list(machine.checks)
    return checks_in(*machine.__mro__, inspect.getmodule(machine))


def name_of(thing: Any) -> str | None:
    """`module:name`, if it can be imported so."""
    named = getattr(thing, "function", thing)
    module, name = getattr(named, "__module__", None), getattr(named, "__qualname__", "<")
    return None if "<" in name or module in (None, "__main__") else f"{module}:{name}"


class Subject:
    def __init__(
        self,
        factory: Factory,
        settings: Settings,
        checks: Sequence[Check] | None = None,
        machines: Sequence[type[LedgerMachine]] = (),
        precondition: bool = False,
    ) -> None:
        """With no `checks`, those in the adapter's module apply, beside those in the settings."""
        self.factory, self.settings, self._machines = factory, settings, machines
        if wrong := [each for each in checks or () if not isinstance(each, Check)]:
            raise CannotRun(f'{defined_at(wrong[0])}: decorate this with @check("ITS-ID").')
        if settings.checks or settings.instrument:
            make_importable(settings.root)
        listed = checks_in(*(imported(name, "checks") for name in settings.checks))
        home = inspect.getmodule(getattr(factory, "func", factory))
        own = checks_in(home) if checks is None else list(checks)
        own += [each for machine in machines for each in checks_of(machine)]
        self.unlisted = [each for each in own if each not in listed]
        coded = list(dict.fromkeys([*listed, *own]))
        ids = [each.id.removeprefix(LOCAL) for each in coded]
        self.simulator = Simulator(
            factory,
            lambda spec: load_rules(settings.root, settings.output_dir, spec, ids, precondition),
            coded,
            settings.instrument,
        )

    @classmethod
    def of_project(cls, settings: Settings) -> Subject:
        make_importable(settings.root)
        with patched(), drivers.intercepted():  # so that what is made at import is ours too
            factory = imported(settings.ledger or REFERENCE, "ledger")
            found = [imported(name, "machines") for name in settings.machines]
        machines = list(_machines_in(found, settings.machines)) if found else []
        return cls(factory, settings, machines=machines, precondition=True)

    @cached_property
    def workload(self) -> Workload:
        return replace(
            self.simulator.workload,
            max_concurrency=self.settings.max_concurrency,
            ring_size=self.settings.ring_size,
            crowd_rarity=self.simulator.budget.crowd_rarity,
        )

    @cached_property
    def patterns(self) -> dict[str, type[LedgerMachine]]:
        """Every pattern that the project has, whether or not it is selected."""
        from recon_props.patterns.catalog import CANONICAL
        from recon_props.patterns.declared import machine_for
        from recon_props.patterns.machine import pattern_id
        from recon_props.project.strategy import load_patterns

        settings, known = self.settings, self.simulator.local.ids
        declared = load_patterns(settings.root, settings.output_dir, self.simulator.abilities.spec)
        for pattern in declared:
            if unknown := [c for c in pattern.stresses if c.startswith(LOCAL) and c not in known]:
                raise CannotRun(
                    f"{pattern.where}: {pattern.id} stresses {unknown[0]}, which is not checked.\n"
                    "Give that rule a Check, or take it out of stresses."
                )
        patterns = dict(CANONICAL)
        for machine in [*map(machine_for, declared), *self._machines]:
            if patterns.setdefault(pattern_id(machine), machine) is not machine:
                raise CannotRun(
                    f"{defined_at(machine)}: two patterns are called {pattern_id(machine)}. "
                    'Give this one an id = "..." of its own.'
                )
        return patterns

    def selected(self) -> dict[str, bool]:
        """The id of each pattern to run, and whether it is canonical."""
        from recon_props.patterns.catalog import CANONICAL

        for name in self.settings.patterns:
            if name not in self.patterns:
                raise CannotRun(
                    f"No pattern is called {name}. {suggest(name, list(self.patterns))}"
                )
        wanted = self.settings.patterns or self.patterns
        return {name: name in CANONICAL for name in self.patterns if name in wanted}

    def check_imports(self) -> dict[str, str]:
        return {each.id: name for each in self.unlisted if (name := name_of(each))}

    def overview(self) -> Overview:
        simulator = self.simulator
        abilities, rules = simulator.abilities, simulator.local.rules
        not_applicable, limits = {}, []
        if abilities.spec.overdraft:
            not_applicable[NON_NEGATIVE] = "the spec allows overdrafts"
        if not abilities.spec.idempotent:
            not_applicable["duplicated requests"] = "the spec is not idempotent"
        if not abilities.has("entries"):
            not_applicable[TIME] = "the adapter has no entries()"
            limits.append("The journal: with no entries(), only balances and answers are checked.")
        if not abilities.has("post"):
            limits.append("Debit-normal accounts and postings of many legs: there is no post().")
        if not abilities.has("lookup"):
            limits.append("Asking whether a commit landed: there is no lookup().")
        if not abilities.has("reverse"):
            limits.append(
                "The ledger's own reversals: with no reverse(), the mirror image is posted."
            )
        if not simulator.workload.sites:
            limits.append("Faults in storage: no database or sandbox.store(...) was seen.")
        return Overview(
            ledger=self.settings.ledger or REFERENCE,
            is_reference=self.settings.ledger is None,
            patterns=self.selected(),
            local_checks=tuple(simulator.local.ids),
            not_applicable=not_applicable,
            limits=tuple(limits),
            rules_not_checked=tuple(
                f"{full_id(rule.id)} ({rule.where}) {rule.text}: {rule.why}"
                for rule in rules.not_checked
            ),
            modules=tuple(sorted(simulator.instrumenter.modules)),
            check_imports=self.check_imports(),
        )


def _machines_in(found: list[Any], names: Sequence[str]) -> Iterable[type[LedgerMachine]]:
    from recon_props.patterns.machine import LedgerMachine

    for thing, name in zip(found, names, strict=True):
        is_module = inspect.ismodule(thing)
        machines = [
            each
            for each in (vars(thing).values() if is_module else [thing])
            if isinstance(each, type) and issubclass(each, LedgerMachine)
            if not is_module or (each.__module__ == thing.__name__ and each.setup_state().rules)
        ]
        if not machines:
            raise CannotRun(f"machines names {name!r}, which is no LedgerMachine and defines none.")
        yield from machines
