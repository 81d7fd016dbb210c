"""A reversal is interrupted and retried, or asked for twice. The money goes back once."""

from __future__ import annotations

from collections.abc import Iterator

from recon_strategies import Choices

from recon_props.engine.faults import SITE_FAULTS
from recon_props.ledger.scenario import MESSAGE_FAULTS, Scenario, read, reverse
from recon_props.ledger.workload import Workload
from recon_props.patterns.canonical import CanonicalPattern

FAULTS = (*MESSAGE_FAULTS, *SITE_FAULTS)


class PartialReversal(CanonicalPattern):
    id = "PARTIAL-REVERSAL"

    @classmethod
    def smallest(cls, workload: Workload) -> Iterator[Scenario]:
        cast = workload.cast()
        shares = [("bob", cast.part(33) + cast.unit), ("carol", cast.part(7))]
        sale = cast.pay("alice", shares if cast.can_split else shares[:1], "sale")
        refund = reverse("sale")
        # The payees are rich, so that a second refund is not hidden by a refusal.
        ample, bare = {"alice": 100, "bob": 100, "carol": 100}, {"alice": 100, "bob": 0, "carol": 0}
        yield cast.scenario(ample, [[sale, read("alice"), refund, refund]])
        if workload.abilities.spec.idempotent:  # a late duplicate of what has been reversed
            yield cast.scenario(ample, [[sale, refund, sale]])
        for kind in workload.faults(*FAULTS):
            yield cast.scenario(ample, [[reverse("sale", kind), refund]], [sale])
        yield cast.scenario(ample, [[refund], [refund]], [sale])
        spend = cast.move("bob", "carol", cast.part(20))
        yield cast.scenario(bare, [[refund], [spend]], [sale])
        if cast.can_split:
            twice = cast.pay("alice", [shares[0], ("bob", cast.part(7))], "sale")
            yield cast.scenario(ample, [[twice, refund]])

    def begin(self, choose: Choices) -> None:
        self.set_stage(choose)
        payees = ["bob", choose.of(["carol", "carol", "bob"]), "dave"]
        self.before(self.split(choose, "alice", payees, "sale"))
        self.start(reverse("sale"), fault=self.fault(choose, FAULTS) if choose.below(4) else None)
        choose.of([self.then, self.start])(reverse("sale"))

    def meddle(self, choose: Choices) -> None:
        """Reverse once more, spend the money, sell and refund again, or hold a client back."""
        match choose.below(4):
            case 0:
                self.join(reverse("sale"), self.fault(choose, FAULTS) if choose.below(2) else None)
            case 1:
                self.join(self.split(choose, "bob", ["erin"]))
            case 2:
                self.then(reverse(self.then(self.split(choose, "alice", ["bob"]))))
            case _:
                self.nudge(choose)
