"""A caller ends its turn without telling those who wait on the condition."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.minor_units import MinorUnits


class _TakesTurns(MinorUnits, ABC):
    def __init__(self) -> None:
        super().__init__()
        self.changed = threading.Condition()
        self.busy = False

    @abstractmethod
    def end_turn(self) -> None: ...

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self.changed:
            while self.busy:
                self.changed.wait()
            self.busy = True
        try:
            yield
        finally:
            self.end_turn()


class WakesNobody(_TakesTurns):
    def end_turn(self) -> None:
        with self.changed:
            self.busy = False  # bug


class WakesWaiters(_TakesTurns):
    def end_turn(self) -> None:
        with self.changed:
            self.busy = False
            self.changed.notify_all()


PAIR = Pair(
    WakesNobody,
    WakesWaiters,
    check="OUTCOME-PROGRESS",
    pattern="CONCURRENT-TRANSFERS-RING",
    clients=2,
    switches=1,
)
