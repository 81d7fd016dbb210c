"""Makes a machine of a pattern that a project declares in test-strategy.md."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from decimal import Decimal
from typing import ClassVar

from hypothesis import settings
from recon_strategies import Choices

from recon_props.errors import CannotRun
from recon_props.ledger.contract import Leg
from recon_props.ledger.scenario import LEG_FAULTS, Fault, Operation, Scenario, read, reverse
from recon_props.ledger.workload import Workload
from recon_props.patterns.canonical import CanonicalPattern
from recon_props.patterns.machine import LedgerMachine
from recon_props.project.pattern_file import PatternFile, Step

Clients = list[list[Operation]]


@settings(settings.get_profile("default"), stateful_step_count=4)
class _Declared(CanonicalPattern):
    declared: ClassVar[PatternFile]

    @classmethod
    def _clients(cls, amount: Callable[[Decimal, Decimal], Decimal]) -> Clients:
        made: dict[Step, Operation] = {}

        def operation(step: Step) -> Operation:
            if step.kind == "read":
                return read(step.account or "")
            if step.kind == "reverse":
                return reverse(step.key or "")
            if step.key is None or step not in made:  # a retry is for the same amount
                shared = amount(*step.legs[0][2:]) if step.kind == "transfer" else None
                legs = [Leg(name, side, shared or low) for name, side, low, _ in step.legs]
                made[step] = Operation(step.kind, tuple(legs), step.key)
            return made[step]

        return [[operation(step) for step in client] for client in cls.declared.clients]

    @classmethod
    def _targets(cls, clients: Clients, kind: str) -> Iterator[tuple[int, int]]:
        for number, client in enumerate(clients):
            for at, operation in enumerate(client):
                if operation.legs or (operation.kind == "reverse" and kind not in LEG_FAULTS):
                    yield number, at

    @classmethod
    def smallest(cls, workload: Workload) -> Iterator[Scenario]:
        declared = cls.declared
        if not workload.abilities.has("post") and any(
            len(step.legs) > 2 for client in declared.clients for step in client
        ):
            raise CannotRun(
                f"{declared.where}: {declared.id} posts many legs; the adapter has no post."
            )
        extremes = [cls._clients(max), cls._clients(min)]
        for clients in extremes[: 1 + (extremes[0] != extremes[1])]:
            yield Scenario(declared.baseline, clients)
            for kind in workload.faults(*declared.faults):
                for number, at in cls._targets(clients, kind):
                    struck = [client.copy() for client in clients]
                    fault = Fault(kind, 2 if kind in LEG_FAULTS else 1)
                    struck[number][at] = replace(struck[number][at], fault=fault)
                    yield Scenario(declared.baseline, struck)

    def begin(self, choose: Choices) -> None:
        unit = self.workload.cast().unit
        self.baseline = self.declared.baseline
        self.clients = self._clients(lambda low, high: choose.between(low, high, unit))

    def meddle(self, choose: Choices) -> None:
        """Let a fault strike an operation, or hold a client back."""
        kinds = self.workload.faults(*self.declared.faults)
        fault = self.fault(choose, kinds) if kinds and choose.below(2) else None
        targets = list(self._targets(self.clients, fault.kind)) if fault else []
        if targets:
            number, at = choose.of(targets)
            self.clients[number][at] = replace(self.clients[number][at], fault=fault)
        else:
            self.nudge(choose)

    def scenario(self) -> Scenario:
        return LedgerMachine.scenario(self)


def machine_for(declared: PatternFile) -> type[LedgerMachine]:
    return type("Declared", (_Declared,), {"id": declared.id, "declared": declared})
