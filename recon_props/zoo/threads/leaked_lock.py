"""A refusal skips the semaphore's release, and every later caller waits for ever."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.minor_units import MinorUnits


class _OnePermit(MinorUnits):
    def __init__(self) -> None:
        super().__init__()
        self.permit = threading.Semaphore(1)


class LeaksOnRefusal(_OnePermit):
    @contextmanager
    def turn(self) -> Iterator[None]:
        self.permit.acquire()  # bug
        yield
        self.permit.release()  # bug


class AlwaysReleases(_OnePermit):
    @contextmanager
    def turn(self) -> Iterator[None]:
        self.permit.acquire()
        try:
            yield
        finally:
            self.permit.release()


PAIR = Pair(
    LeaksOnRefusal,
    AlwaysReleases,
    check="OUTCOME-PROGRESS",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=1,
    switches=0,
)
