"""Examines an adapter with one client, and tells its mistakes from the ledger's bugs."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import product

from recon_props.checks.check import specificity
from recon_props.engine.policies.pinned import IN_TURN
from recon_props.errors import CannotRun
from recon_props.ledger.history import ACKNOWLEDGED, REFUSED
from recon_props.ledger.scenario import FAULTS, OpenedAs, Scenario, recover, reverse, transfer
from recon_props.ledger.script import Script
from recon_props.ledger.spec import LedgerSpec
from recon_props.onboarding import symptoms
from recon_props.output.story import tell
from recon_props.patterns.probes import probes
from recon_props.project.root import read_project
from recon_props.project.settings import Settings, require_financial
from recon_props.run.play import Play
from recon_props.run.search import Search
from recon_props.run.story import narrate
from recon_props.run.subject import Subject

OK, NOTE, SETTINGS, ADAPTER, SPEC, LEDGER = "ok", "note", "settings", "adapter", "spec", "ledger"
_WOULD_ADD = {
    "post": "debit-normal accounts, postings of many legs, and legs lost on the way",
    "entries": "double entry, stamps, and each balance against its journal",
    "reverse": "the ledger's own reversals, in place of a mirror image",
    "lookup": "a client that asks whether its commit landed",
}


@dataclass(frozen=True)
class Remark:
    """`about` says whose the fault is, unless it is `OK` or `NOTE`."""

    about: str
    text: str

    @property
    def is_wrong(self) -> bool:
        return self.about not in (OK, NOTE)


def examine(settings: Settings) -> Iterator[Remark]:
    try:
        require_financial(read_project(settings.root))
    except CannotRun as error:
        yield Remark(SETTINGS, str(error))
    if settings.ledger is None:
        yield Remark(SETTINGS, "No ledger is named. Run recon-props init, or give --ledger.")
        return
    try:
        doctor = _Doctor(Subject.of_project(settings))
        yield Remark(OK, f"{settings.ledger} imports, and gives a new, empty ledger each time")
        yield from doctor.simulator.run(doctor.remarks)
        yield from doctor.notes()
    except CannotRun as error:
        yield Remark(ADAPTER, str(error))


class _Doctor:
    def __init__(self, subject: Subject) -> None:
        self.simulator, self.workload = subject.simulator, subject.workload
        self.abilities = self.simulator.abilities
        self.cast = self.workload.cast()

    def remarks(self) -> list[Remark]:
        """Each stage means something only if those before it went well."""
        said: list[Remark] = []
        for stage in (self._translation, self._promises, self._alone):
            if not any(remark.is_wrong for remark in said):
                said += stage()
        return said

    def _play(self, scenario: Scenario, spec: LedgerSpec | None = None) -> Play:
        simulator = self.simulator
        abilities = replace(self.abilities, spec=spec or self.abilities.spec)
        script = simulator.exactly(Script, scenario, abilities, simulator.local.most)
        return simulator.play(script, IN_TURN, at_rest_only=True)

    def _translation(self) -> Iterator[Remark]:
        """A plain amount between accounts with no floor: any ledger gets that right."""
        workload = self.workload
        found: dict[str, str] = {}
        for kind in product(range(len(workload.types)), range(len(workload.currencies))):
            cast = workload.cast(*kind)
            other = OpenedAs(currency=cast.kind.currency, unlimited=True)
            accounts = {"alice": replace(cast.kind, unlimited=True), "bob": other}
            for amount in (cast.part(50), cast.part(50) + cast.unit * 25):
                payment = transfer("bob", "alice", amount, "first")
                play = self._play(Scenario({"alice": 0, "bob": 0}, [[payment]], accounts=accounts))
                if wrong := dict(symptoms.of_one_payment(play)):
                    found |= {name: text for name, text in wrong.items() if name not in found}
                    break
        yield from (Remark(ADAPTER, text) for text in found.values())
        if not found:
            kinds = ", ".join([*workload.types, *workload.currencies])
            journal = ", and in the journal" * self.abilities.has("entries")
            yield Remark(OK, f"a payment shows rightly in each balance{journal} ({kinds})")

    def _promises(self) -> Iterator[Remark]:
        declared, cast = self.abilities.spec, self.cast
        strict = replace(declared, overdraft=False, idempotent=True, time_source=None)
        too_much = cast.part(150) + cast.least - Decimal(cast.account.floor or 0)
        overspend = cast.scenario({"alice": 100, "bob": 0}, [[cast.move("alice", "bob", too_much)]])
        spent = self._play(overspend, strict)
        answers = [attempt for attempt in spent.history.attempts if attempt.client == 1]
        pay = cast.move("alice", "bob", cast.part(30), "first")
        twice = self._play(cast.scenario({"alice": 100, "bob": 0}, [[pay, pay]]), strict)
        if not (answers and twice.raced and twice.judge.view):
            return  # the baseline cannot be funded, which the next stage tells
        seen = {
            "overdraft": answers[0].outcome == ACKNOWLEDGED,
            "idempotent": twice.judge.view.amounts[1] != cast.least + 2 * cast.part(30),
            "time_source": next(iter(twice.judge.stamps.sources), "").partition(" ")[0] or None,
        }
        if seen["time_source"] == "unknown":
            seen["time_source"] = None
        listed = ", ".join(f"{name}={value!r}" for name, value in seen.items() if value is not None)
        yield Remark(NOTE, f"it behaves as LedgerSpec({listed})".replace("'", '"'))
        for name, text, broken in (
            ("overdraft", "lets an account go below its floor", not declared.overdraft),
            ("idempotent", "posts a key twice when it is sent twice", declared.idempotent),
            ("time_source", "stamps by another clock than the declared one", declared.time_source),
        ):
            if broken and seen[name] is not None and seen[name] != getattr(declared, name):
                way = f"If it is meant to, declare {name}={seen[name]!r}; if not, that is a bug."
                yield Remark(SPEC, f"The ledger {text}. {way}")
        if (error := answers[0].error) and answers[0].outcome != REFUSED:
            yield Remark(
                NOTE,
                f"an overdraft raises {error}; raise Rejected for it, to have refusals checked",
            )

    def _alone(self) -> Iterator[Remark]:
        simulator, cast = self.simulator, self.cast
        pay = cast.move("alice", "bob", cast.part(30), "first")
        lost = cast.move("alice", "bob", cast.part(20), "second", "lost-request")
        asking = cast.scenario(
            {"alice": 100, "bob": 0}, [[pay, recover("first"), lost, recover("second")]]
        )
        if wrong := list(symptoms.of_lookups(self._play(asking))):
            yield Remark(ADAPTER, wrong[0])
            return
        undoing = cast.scenario({"alice": 100, "bob": 0}, [[pay, reverse("first")]])
        search = Search(simulator)
        for scenario in (*probes(self.workload), asking, undoing):
            search.follow(simulator.script(scenario))
        told = []
        for check in sorted(search.failures, key=specificity):
            if (failure := search.failures[check]).scenario not in told:  # else it is the same bug
                told.append(failure.scenario)
                yield Remark(LEDGER, tell(narrate(simulator, failure, replays=0)))
        if not search.failures:
            yield Remark(OK, "with one client, floors, exact amounts, retries and reversals hold")

    def notes(self) -> Iterator[Remark]:
        sites, modules = self.workload.sites, sorted(self.simulator.instrumenter.modules)
        yield Remark(NOTE, f"instrumented modules: {', '.join(modules)}")
        faults = (
            f"{kind} ({sites[kind]} site{'s' * (sites[kind] != 1)})" if kind in sites else kind
            for kind in self.workload.faults(*FAULTS)
        )
        yield Remark(NOTE, f"faults: {', '.join(faults)}")
        if not sites.keys() - {"cancel"}:
            yield Remark(NOTE, "a database or sandbox.store(...) would add faults in storage")
        for method, gain in _WOULD_ADD.items():
            if not self.abilities.has(method):
                yield Remark(NOTE, f"{method}() would add {gain}")
