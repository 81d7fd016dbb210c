"""Each account pays the next, all at once. Locks taken in the order of the legs deadlock here."""

from __future__ import annotations

from collections.abc import Iterator

from recon_strategies import Choices

from recon_props.ledger.scenario import Scenario
from recon_props.ledger.workload import Workload, account_name
from recon_props.patterns.canonical import CanonicalPattern

#: Only the smallest ring is swept: a ring of three already has thousands of schedules.
_SMALL = 2


def _ring(workload: Workload, size: int) -> Scenario:
    cast, names = workload.cast(), [account_name(number) for number in range(size)]
    clients = [[cast.move(names[n - 1], names[n], cast.part(50))] for n in range(1, size)]
    clients.append([cast.move(names[-1], names[0], cast.part(50))])
    return cast.scenario(dict.fromkeys(names, 100), clients)


def _sizes(workload: Workload) -> list[int]:
    most = workload.max_concurrency
    return (
        [workload.ring_size]
        if workload.ring_size
        else sorted({2, min(3, most), min(5, most), most})
    )


class TransferRing(CanonicalPattern):
    id = "CONCURRENT-TRANSFERS-RING"

    @classmethod
    def smallest(cls, workload: Workload) -> Iterator[Scenario]:
        return (_ring(workload, size) for size in _sizes(workload) if size <= _SMALL)

    @classmethod
    def largest(cls, workload: Workload) -> Iterator[Scenario]:
        return (_ring(workload, size) for size in _sizes(workload) if size > _SMALL)

    def begin(self, choose: Choices) -> None:
        self.set_stage(choose)
        size = self.workload.ring_size or self.headcount(choose)
        self.names = [self.open(account_name(number)) for number in range(size)]
        amount, direction = self.amount(choose), choose.of([1, -1])
        for number, name in enumerate(self.names):
            self.start(self.cast.move(name, self.names[(number + direction) % size], amount))

    def meddle(self, choose: Choices) -> None:
        """Pay a neighbour either way round, or hold a client back."""
        if choose.below(2):
            at = choose.below(len(self.names))
            pair = [self.names[at - 1], self.names[at]][:: choose.of([1, -1])]
            self.join(self.cast.move(pair[0], pair[1], self.amount(choose)))
        else:
            self.nudge(choose)
