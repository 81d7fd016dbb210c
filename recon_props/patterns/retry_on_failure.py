"""A posting fails midway and is sent again with its key. It must happen once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from recon_strategies import Choices

from recon_props.engine.faults import SITE_FAULTS
from recon_props.ledger.scenario import MESSAGE_FAULTS, Fault, Scenario
from recon_props.ledger.workload import Workload
from recon_props.patterns.canonical import CanonicalPattern

FAULTS = (*MESSAGE_FAULTS, *SITE_FAULTS)


class RetryOnFailure(CanonicalPattern):
    id = "RETRY-ON-FAILURE"

    @classmethod
    def smallest(cls, workload: Workload) -> Iterator[Scenario]:
        cast = workload.cast()
        payment = cast.move("alice", "bob", cast.part(30), "payment")
        ample, scant = {"alice": 100, "bob": 0}, {"alice": 30, "bob": 0}
        for kind in workload.faults(*FAULTS):
            failing = replace(payment, fault=Fault(kind))
            yield cast.scenario(ample, [[failing, payment]])
            yield cast.scenario(scant, [[failing, payment]])
            if kind in SITE_FAULTS:
                yield cast.scenario(ample, [[failing], [payment]])
        yield cast.scenario(ample, [[payment], [payment]])
        yield cast.scenario(scant, [[payment], [payment]])
        top_up = cast.move("carol", "alice", cast.part(30))
        yield cast.scenario({"alice": 0, "bob": 0, "carol": 100}, [[payment, top_up, payment]])

    def begin(self, choose: Choices) -> None:
        self.set_stage(choose)
        self.payment = self.split(choose, "alice", ["bob", "carol"], "payment")
        self.start(self.payment, fault=self.fault(choose, FAULTS))
        choose.of([self.then, self.start])(self.payment)

    def meddle(self, choose: Choices) -> None:
        """Retry once more, move the same money in another posting, or hold a client back."""
        match choose.below(4):
            case 0:
                self.join(self.payment, self.fault(choose, FAULTS) if choose.below(2) else None)
            case 1:
                self.join(self.split(choose, "alice", ["bob"]))
            case 2:
                self.join(self.split(choose, "dave", ["alice"]))
            case _:
                self.nudge(choose)
