"""Many clients spend, fill and read one account at once."""

from __future__ import annotations

from collections.abc import Iterator

from recon_strategies import Choices

from recon_props.ledger.scenario import Scenario, read
from recon_props.ledger.workload import Workload, account_name
from recon_props.patterns.canonical import CanonicalPattern


class ConcurrentDebits(CanonicalPattern):
    id = "CONCURRENT-DEBITS-SAME-ACCOUNT"

    @classmethod
    def smallest(cls, workload: Workload) -> Iterator[Scenario]:
        cast = workload.cast()
        most, some = cast.part(80), cast.part(30)
        three = {"alice": 100, "bob": 0, "carol": 0}
        pay, spend = cast.move("alice", "bob", some), cast.move("alice", "bob", most)
        yield cast.scenario(three, [[spend], [cast.move("alice", "carol", most)]])
        yield cast.scenario(three, [[pay], [pay]])
        yield cast.scenario({**three, "carol": 100}, [[pay], [cast.move("carol", "bob", some)]])
        yield cast.scenario({**three, "carol": 100}, [[pay], [cast.move("carol", "alice", some)]])
        yield cast.scenario(three, [[pay], [read("alice")]])
        yield cast.scenario(three, [[pay], [read("bob")]])
        yield cast.scenario(three, [[cast.move("alice", "bob", cast.part(150))], [pay]])
        yield cast.scenario(three, [[cast.move("alice", "alice", some), pay]])
        yield cast.scenario(three, [[spend, spend, read("alice"), cast.move("bob", "alice", some)]])

    @classmethod
    def largest(cls, workload: Workload) -> Iterator[Scenario]:
        cast, count = workload.cast(), workload.max_concurrency
        debits = [[cast.move("alice", "bob", cast.part(10))]] * count
        yield cast.scenario({"alice": 100, "bob": 0}, debits)

    def begin(self, choose: Choices) -> None:
        self.set_stage(choose)
        amounts, payees = [self.amount(choose), self.amount(choose)], 1 + choose.below(3)
        for number in range(self.headcount(choose)):
            payee = self.open(account_name(1 + number % payees), funded=False)
            self.start(self.cast.move(self.open("alice"), payee, amounts[number % 2]))

    def meddle(self, choose: Choices) -> None:
        """Credit the account, read it, pay it to itself, spend again, or hold a client back."""
        amount = self.amount(choose)
        match choose.below(7):
            case 0 | 1:
                self.join(self.cast.move(self.open("erin"), choose.of(["alice", "bob"]), amount))
            case 2:
                self.join(read(choose.of(["alice", "bob"])))
            case 3:
                self.join(self.cast.move("alice", "alice", amount))
            case 4:
                self.then(choose.of([read("alice"), self.cast.move("bob", "alice", amount)]))
            case _:
                self.nudge(choose)
