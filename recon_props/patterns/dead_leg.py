"""One leg does not land. The whole posting must be refused or undone within its operation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from recon_strategies import Choices

from recon_props.engine.faults import DROPPED_WRITE, WRITE_ERROR
from recon_props.ledger.scenario import LEG_FAULTS, LOST_LEG, Fault, Scenario, read
from recon_props.ledger.workload import Workload
from recon_props.patterns.canonical import CanonicalPattern

FAULTS = (*LEG_FAULTS, WRITE_ERROR, DROPPED_WRITE)


class DeadLeg(CanonicalPattern):
    id = "DEAD-LEG"

    @classmethod
    def smallest(cls, workload: Workload) -> Iterator[Scenario]:
        cast, held = workload.cast(), {"alice": 100, "bob": 0, "carol": 0}
        shares = [("bob", cast.part(30)), ("carol", cast.part(20))]
        other = cast.move("alice", "bob", cast.part(10))
        for count in (1, 2) if cast.can_split else (1,):
            payment = cast.pay("alice", shares[:count])
            for kind in workload.faults(*FAULTS):
                for at in range(count + 1, 0, -1) if kind in LEG_FAULTS else (1,):
                    failing = replace(payment, fault=Fault(kind, at))
                    yield cast.scenario(held, [[failing, other]])
                    if count == 1 and (at == 2 or kind not in LEG_FAULTS):
                        yield cast.scenario(held, [[failing], [other]])
        if cast.can_split and LOST_LEG in workload.faults(*FAULTS):  # within any tolerance
            payment = cast.pay("alice", [shares[0], ("carol", cast.unit)])
            yield cast.scenario(held, [[replace(payment, fault=Fault(LOST_LEG, 3))]])

    def begin(self, choose: Choices) -> None:
        self.set_stage(choose)
        self._fail(choose)

    def _fail(self, choose: Choices) -> None:
        payment = self.split(choose, "alice", ["bob", "carol", "dave"])
        self.join(payment, self.fault(choose, FAULTS, len(payment.legs)))

    def meddle(self, choose: Choices) -> None:
        """Lose another leg, move or read the same money meanwhile, or hold a client back."""
        match choose.below(5):
            case 0:
                self._fail(choose)
            case 1 | 2:
                source, destination = choose.of([("alice", "bob"), ("bob", "alice")])
                self.join(self.split(choose, source, [destination]))
            case 3:
                self.join(read("alice"))
            case _:
                self.nudge(choose)
