"""One adapter, made ready to be played: instrumented, warmed up, and known by how it reads."""

from __future__ import annotations

import decimal
import inspect
import sys
from collections.abc import Callable, Coroutine, Iterable, Sequence
from contextvars import Context
from typing import Any, TypeVar

from recon_props.checks import local
from recon_props.checks.check import Check
from recon_props.checks.local import LocalRules
from recon_props.engine import drivers
from recon_props.engine.actors import Abort
from recon_props.engine.aside import run_now
from recon_props.engine.instrument import Instrumenter
from recon_props.engine.loop import LOOP
from recon_props.engine.policies import Policy
from recon_props.engine.policies.pinned import IN_TURN, Pinned
from recon_props.engine.session import Session
from recon_props.engine.tasks import NeedsLoop, finish
from recon_props.errors import CannotRun
from recon_props.ledger.adapter import (
    Abilities,
    Factory,
    broke,
    declared_spec,
    defined_at,
    methods_of,
)
from recon_props.ledger.scenario import Scenario
from recon_props.ledger.script import Script
from recon_props.ledger.spec import LedgerSpec
from recon_props.ledger.view import View
from recon_props.ledger.workload import Workload
from recon_props.project.rules import Rules
from recon_props.run import warm_up
from recon_props.run.budget import DATABASE, IN_MEMORY, WITH_WORKERS, Budget
from recon_props.run.play import Play

#: Steps in which no operation ends, after which a loop counts as endless: at the least, and
#: while we do not yet know how many steps an operation takes.
STALL_STEPS, FIRST_STALL_STEPS = 20_000, 500_000


T = TypeVar("T")


class Simulator:
    def __init__(
        self,
        factory: Factory,
        rules: Callable[[LedgerSpec | None], Rules] = lambda spec: Rules(spec or LedgerSpec()),
        checks: Sequence[Check] = (),
        instrument: Iterable[str] = (),
    ) -> None:
        if not callable(factory):
            raise CannotRun(
                f"The ledger is {factory!r}. Give the adapter's class, or a function to make one."
            )
        self.factory = factory
        self.instrumenter = Instrumenter(instrument)
        self.session = Session(self.instrumenter)
        self.is_async = any(
            inspect.iscoroutinefunction(getattr(factory, name, factory))
            for name in ("open_account", "balance", "transfer", "post")
        )
        #: Do reads change state, wait for others, or depend on the thread that makes them?
        self.reads_need_care = False
        #: Has the warm-up got far enough to say?
        self.knows_reads = False
        #: Can a reading that asked the database also change with no commit?
        self.reads_memory = True
        #: Can a read hide a race, as by filling a cache?
        self.reads_write = False
        #: Steps that a handful of operations take, alone; 0 until it is known.
        self.probe_steps = 0
        #: Local checks that a baseline can keep: one that breaks them is no fault of the ledger's.
        self.keepable: set[str] = set()
        #: Does it start threads or tasks; and can one client alone have several schedules?
        self.has_workers = self.is_restless = False
        self.uses_database = self.shares_threads = False
        self._module_count = 0
        self._met: set[str] = set()

        context = Context()
        context.run(decimal.setcontext, decimal.Context(prec=100))
        #: Runs our own arithmetic, whatever the ledger has done to the decimal context.
        self.exactly = context.run

        def prepare() -> None:
            self.instrumenter.add_root(factory)
            spec, methods = self._inspect()
            loaded = rules(spec)
            self.abilities = Abilities(loaded.spec, methods)
            self.local = LocalRules(loaded, checks)
            self.workload: Workload = warm_up.prepare(self)

        while True:
            try:
                self.run(prepare)
                return
            except NeedsLoop:
                self.is_async = True

    @property
    def budget(self) -> Budget:
        if self.uses_database:
            return DATABASE
        return WITH_WORKERS if self.has_workers else IN_MEMORY

    @property
    def is_plain(self) -> bool:
        """Does a set-up always end in the same state, which reading it cannot change?"""
        unusual = self.is_restless or self.reads_write or self.uses_database or self.local.checks
        return self.knows_reads and not unusual

    def run(self, job: Callable[[], T]) -> T:
        """Plays are made inside `job`."""
        return self.session.run(job)

    def complete(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Run `coroutine` for the director of a schedule."""
        return LOOP.run(coroutine) if self.is_async else run_now(coroutine)

    def script(self, scenario: Scenario) -> Script:
        return self.exactly(Script, scenario, self.abilities, self.local.most)

    def play(
        self, script: Script, policy: Policy, at_rest_only: bool = False, seed: int | None = None
    ) -> Play:
        if len(sys.modules) != self._module_count:
            self.warm(script)  # something was imported late, and may have no points yet
        return Play(self, script, policy, at_rest_only, seed).run()

    def meet(self, script: Script) -> None:
        """Warm up on a script that calls methods of the adapter's own for the first time."""
        methods = {op.name for op in script.scenario.operations() if op.kind == "call"}
        if not methods <= self._met:
            self._met |= methods
            self.reads_memory = True  # the warm-up knew nothing of these methods
            self.warm(script)

    def warm(self, script: Script) -> None:
        """Play until every module that runs has points, and lazy caches are full."""
        trace = None
        for _ in range(warm_up.MAX_ROUNDS):
            with self.session.discovering():
                play = Play(self, script, IN_TURN, at_rest_only=True).run()
            changed = self.instrumenter.take_changed()
            before, trace = trace, [(site.path, site.line) for site in play.trace]
            if not changed and (play.stuck or trace == before):
                break
        self.uses_database |= drivers.in_use()
        self.reads_need_care |= self.instrumenter.thread_bound or self.uses_database
        self.shares_threads = not (self.instrumenter.thread_bound or self.uses_database)
        self._module_count = len(sys.modules)

    def stall_limit(self, clients: int) -> int:
        if not self.probe_steps:
            return FIRST_STALL_STEPS
        return STALL_STEPS + self.probe_steps * (20 + 4 * clients)

    def excused_at(self, baseline: View) -> set[str]:
        return {
            check.id
            for check in self.local.checks
            if check.id in self.keepable and local.judge(check, baseline)[1]
        }

    async def new_ledger(self) -> Any:
        try:
            ledger = self.factory()
            return await finish(ledger) if inspect.iscoroutine(ledger) else ledger
        except Exception as error:
            if isinstance(error, RuntimeError) and "event loop" in str(error) and not self.is_async:
                raise NeedsLoop from None
            way_out = "Called with no arguments, the adapter must give a new, empty ledger."
            raise broke("making the ledger", error, self.factory, way_out) from None

    def _inspect(self) -> tuple[LedgerSpec | None, frozenset[str]]:
        async def look() -> tuple[LedgerSpec | None, frozenset[str]]:
            ledger = await self.new_ledger()
            self.instrumenter.add_root(type(ledger))
            found = declared_spec(ledger, self.factory), methods_of(ledger, self.factory)
            try:
                if "close" in found[1] and inspect.isawaitable(closed := ledger.close()):
                    await finish(closed)
            except Exception as error:
                raise broke("close()", error, ledger.close, "Make it safe to call.") from None
            return found

        sim = self.session.simulation(0, FIRST_STALL_STEPS)
        try:
            with self.session.discovering():
                sim.profile = sys.getprofile()
                if self.is_async:
                    LOOP.attach(sim)
                return self.complete(look())
        except Abort:
            stuck = f"{defined_at(self.factory)}: making the ledger never ends: {sim.stuck}"
            raise sim.failure or CannotRun(stuck) from None
        finally:
            sim.close()


def pinned(scenario: Scenario, then: Policy | None = None) -> Policy:
    return Pinned([(turn.actor, turn.steps) for turn in scenario.schedule], then)
