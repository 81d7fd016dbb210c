"""A commit times out, landed or not. The client asks, or sends again; it must happen once."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from recon_strategies import Choices

from recon_props.engine.faults import CANCEL, COMMIT_LANDED, COMMIT_LOST
from recon_props.ledger.scenario import LOST_REPLY, LOST_REQUEST, Fault, Scenario, recover
from recon_props.ledger.workload import Workload
from recon_props.patterns.canonical import CanonicalPattern

FAULTS = (COMMIT_LANDED, COMMIT_LOST, LOST_REPLY, LOST_REQUEST, CANCEL)


class TimeoutDuringCommit(CanonicalPattern):
    id = "TIMEOUT-DURING-COMMIT"

    @classmethod
    def smallest(cls, workload: Workload) -> Iterator[Scenario]:
        cast, ample = workload.cast(), {"alice": 100, "bob": 0}
        payment = cast.move("alice", "bob", cast.part(30), "payment")
        for kind in workload.faults(*FAULTS):
            timing_out = replace(payment, fault=Fault(kind))
            yield cast.scenario(ample, [[timing_out, recover("payment")]])
            yield cast.scenario(ample, [[timing_out, payment]])
            if kind != LOST_REQUEST:  # the client gave up, but its first call is still running
                yield cast.scenario(ample, [[timing_out], [recover("payment")]])

    def begin(self, choose: Choices) -> None:
        self.set_stage(choose)
        self.payment = self.split(choose, "alice", ["bob", "carol"], "payment")
        self.start(self.payment, fault=self.fault(choose, FAULTS))
        choose.of([self.then, self.start])(choose.of([self.payment, recover("payment")]))

    def meddle(self, choose: Choices) -> None:
        """Ask again, let another payment time out too, or hold a client back."""
        match choose.below(3):
            case 0:
                self.join(recover("payment"))
            case 1:
                other = self.split(choose, "alice", ["bob"])
                self.then(recover(self.then(other, fault=self.fault(choose, FAULTS))))
            case _:
                self.nudge(choose)
