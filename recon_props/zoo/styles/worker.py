"""A worker thread owns the books; callers queue jobs and wait on futures."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import Future
from decimal import Decimal
from typing import Any, TypeVar

from recon_props import Account
from recon_props.zoo.styles.books import Books
from recon_props.zoo.styles.rules import payment

T = TypeVar("T")


class Worker:
    def __init__(self) -> None:
        self.books = Books()
        self.jobs: queue.Queue[tuple[Callable[[], Any], Future[Any]] | None] = queue.Queue()
        self.thread = threading.Thread(target=self.serve, daemon=True)
        self.thread.start()

    def serve(self) -> None:
        while (item := self.jobs.get()) is not None:
            self.answer(*item)

    def answer(self, job: Callable[[], T], reply: Future[T]) -> None:
        try:
            reply.set_result(job())
        except Exception as error:
            reply.set_exception(error)

    def ask(self, job: Callable[[], T]) -> T:
        reply: Future[T] = Future()
        self.jobs.put((job, reply))
        return reply.result()

    def open_account(self, account: Account) -> None:
        self.ask(lambda: self.books.open(account))

    def balance(self, account_id: str) -> Decimal:
        return self.ask(lambda: self.books.balances[account_id])

    def transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        self.ask(lambda: self.books.post(payment(key, source, destination, amount)))

    def close(self) -> None:
        self.jobs.put(None)
        self.thread.join()
