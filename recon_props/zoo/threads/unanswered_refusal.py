"""The worker drops a job that it refuses, and the caller waits for a reply for ever."""

from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from recon_props import Rejected
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.worker import Worker

T = TypeVar("T")


class DropsRefusals(Worker):
    def answer(self, job: Callable[[], T], reply: Future[T]) -> None:
        try:
            reply.set_result(job())
        except Rejected:
            return  # bug
        except Exception as error:
            reply.set_exception(error)


class AnswersRefusals(Worker):
    """Hands every exception back to the caller."""


PAIR = Pair(
    DropsRefusals,
    AnswersRefusals,
    check="OUTCOME-PROGRESS",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=1,
    switches=0,
)
