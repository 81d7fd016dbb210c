"""The first schedules of an adapter: is it sound, how does it read, and where can faults strike?"""

from __future__ import annotations

import itertools
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING

from recon_props.checks.check import full_id
from recon_props.engine import drivers, leaks
from recon_props.engine.actors import OBSERVER
from recon_props.engine.aside import Aside
from recon_props.engine.drivers import guard
from recon_props.engine.policies.pinned import IN_TURN
from recon_props.engine.rewrite import LIVE
from recon_props.engine.scheduler import HOOKS
from recon_props.engine.sites import Site
from recon_props.errors import CannotRun
from recon_props.ledger.adapter import defined_at
from recon_props.ledger.scenario import Scenario, read, recover, reverse, transfer
from recon_props.ledger.workload import Workload
from recon_props.run.play import Play

if TYPE_CHECKING:
    from recon_props.run.simulator import Simulator

#: Plays after which we stop waiting for a trace to repeat.
MAX_ROUNDS = 8

_probes = itertools.count(1)
_HUNDREDS = (100, 10, 1000, 1)
_LIFTS = (0, 1, 10, 100, 1000, 10_000)


def prepare(simulator: Simulator) -> Workload:
    workload = Workload(simulator.abilities, simulator.local.rules.bounds)
    simulator.keepable = {full_id(bound.id) for bound in workload.bounds}
    script = simulator.script(_probe(workload))
    _require_fresh_ledgers(simulator, _probe(workload, f"-{next(_probes)}"))
    simulator.warm(script)

    if simulator.uses_database:
        simulator.reads_memory = _Compared(simulator, script, IN_TURN).run().moved
    play = _Traced(simulator, script, IN_TURN, at_rest_only=True).run()
    simulator.probe_steps = 1 if play.stuck else max(1, len(play.trace), play.set_up_laps)
    tasks = simulator.is_async and simulator.instrumenter.modules  # they need never suspend
    if not (tasks or any(site.path for site in play.trace) or play.findings or play.void):
        raise CannotRun(
            f"{defined_at(simulator.factory)}: none of the ledger's code has source that can be "
            "instrumented, so no race could be found.\nPut the adapter in a .py file."
        )
    simulator.has_workers = play.sim.threads > 0
    simulator.reads_need_care |= play.reads_store or play.reads_suspend or simulator.has_workers
    # A cache from the standard library fills with no statement of the user's.
    caches = simulator.instrumenter.words & {"cache", "lru_cache", "cached_property"}
    simulator.reads_write = play.reads_change or simulator.has_workers or bool(caches)
    simulator.reads_need_care |= (
        simulator.is_async and "current_task" in simulator.instrumenter.words
    )
    simulator.knows_reads = True
    simulator.is_restless = simulator.has_workers or play.sim.rng is not None
    simulator.is_restless |= bool(simulator.instrumenter.reseeders)
    sites: dict[str, int] = {}
    for attempt in play.history.attempts:
        for kind, count in attempt.plan.passed.items():
            sites[kind] = max(count, sites.get(kind, 0))
    return _keeping_the_rules(simulator, replace(workload, sites=sites))


def _probe(workload: Workload, salt: str = "") -> Scenario:
    """One client does one of everything. With `salt`, on accounts that no ledger has yet seen."""
    cast = workload.cast()
    a, b, key = f"alice{salt}", f"bob{salt}", f"first{salt}"
    pay = transfer(a, b, cast.part(50), key)
    operations = [pay, pay, recover(key), read(a), reverse(key)]
    operations.append(transfer(a, b, cast.part(150), f"second{salt}"))
    return cast.scenario({a: 100, b: 0}, [operations])


class _Fresh(Play):
    """Also looks whether the new ledger is empty."""

    leftover: str | None = None

    async def opened(self) -> None:
        await self.observer.read()
        for name, value in zip(self.script.ids, self.observer.reading, strict=False):
            if value and isinstance(value, Decimal | int | float):
                self.leftover = f"{name} holds {value} as soon as it is opened"
        journal = self.observer.reading[-1] if self.observer.journal else None
        if journal:
            self.leftover = f"its journal has {len(journal)} entries before anything is posted"


def _require_fresh_ledgers(simulator: Simulator, scenario: Scenario) -> None:
    """The same calls must go as well on the second and third ledger as on the first."""
    script = simulator.script(scenario)
    modules = simulator.instrumenter.modules
    before = leaks.sizes(modules)
    with simulator.session.discovering():
        first = _Fresh(simulator, script, IN_TURN, at_rest_only=True).run()
    if first.stuck:
        simulator.probe_steps = 1  # it has had its long chance; later loops need not be so long
    symptoms = []
    for _ in range(0 if first.stuck else 2):
        try:
            later = _Fresh(simulator, script, IN_TURN, at_rest_only=True).run()
        except CannotRun as error:
            symptoms.append(str(error).partition("\n")[0])
            continue
        worse = [
            f"on the second ledger, expected {found.expected}, but {found.actual}"
            for check, found in later.findings.items()
            if check not in first.findings
        ]
        symptoms += ([later.leftover] if later.leftover else worse)[:1]
    if first.leftover or len(symptoms) == 2:
        grown = leaks.culprit(before, leaks.sizes(modules))
        if not grown and drivers.in_use() and (files := guard.strays()):
            raise CannotRun(
                f"{defined_at(simulator.factory)}: the ledger made {files[-1]}, outside "
                "the sandbox, so its rows outlive a schedule.\nDelete that file, and give the "
                f'ledger sandbox.path("{Path(files[-1]).name}").'
            )
        where, name = grown or (defined_at(simulator.factory), "the ledger")
        raise CannotRun(
            f"{where}: {name} keeps state from one schedule to the next: "
            f"{first.leftover or symptoms[0]}.\nEach call of the adapter must give a new, empty "
            "ledger: make that state in __init__, or clear it there."
        )


class _Compared(Play):
    """Also notes whether a reading from a database ever changes without a commit."""

    moved = False

    def racing(self) -> None:
        self.sim.watch = self._watch

    def _watch(self) -> None:
        stood, before = self.observer.is_current, self.observer.reading
        self.watch.after_step()
        self.moved |= stood and self.observer.reading != before


class _Traced(Play):
    """Also follows the observer's reads, to learn what they do."""

    reads_store = reads_change = reads_suspend = False
    set_up_laps = 0

    async def opened(self) -> None:
        self.clients.surveys = True

    def racing(self) -> None:
        sim = self.sim
        self.set_up_laps = sim.quiet_laps

        async def read() -> None:
            HOOKS[LIVE] = True
            await self.observer.read()

        def lines() -> list[Site]:
            sim.passed.clear()
            Aside(sim).run(read)
            return [site for actor, site in sim.passed if actor.number == OBSERVER]

        if sim.threads:
            return
        sim.record = lambda actor: None
        first = lines()
        self.reads_store = any(site.stores for site in first)
        self.reads_suspend = any(value is None for value in self.observer.reading)
        # What only the first runs, such as a defaultdict's factory, has left something behind.
        differs = not self.reads_suspend and len(first) != len(lines())
        self.reads_change = self.reads_store or differs
        sim.bystander = None


def _keeping_the_rules(simulator: Simulator, workload: Workload) -> Workload:
    """Find amounts and baselines that keep the rules which we can only try, not read."""
    unread = set(simulator.local.ids) - simulator.keepable
    workload = replace(workload, tries_rules=bool(unread))
    best = (len(unread) + 2, workload)
    for hundred, lift in itertools.product(_HUNDREDS, _LIFTS) if unread else ():
        trial = replace(workload, hundred=Decimal(hundred), lift=Decimal(lift))
        scenario = trial.cast().scenario({"alice": 100, "bob": 0}, [])
        play = Play(simulator, simulator.script(scenario), IN_TURN).run()
        broken = unread if play.void else unread & play.findings.keys()
        simulator.keepable |= unread - broken
        best = min(best, (len(broken) + play.void, trial), key=lambda pair: pair[0])
        if not best[0]:
            break
    return best[1]
