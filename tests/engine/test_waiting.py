"""Correct ledgers in many idioms raise no alarm. This module is imported before any patch."""

import contextlib
import dataclasses
import logging
import queue
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from time import monotonic, sleep

import pytest

from tests.ledgers import DOUBLE_SPEND, SWAP, Bare, broken

EARLY = Lock()
STRIPES = (threading.RLock(), threading.RLock())
GATE = threading.Semaphore(1)
POOL = ThreadPoolExecutor(1)


@dataclasses.dataclass
class Holder:
    lock: object = dataclasses.field(default_factory=Lock)


def guarded_by(make):
    class Guarded(Bare):
        def __init__(self):
            super().__init__()
            self.guard = make()

        def balance(self, account_id):
            with self.guard:
                return super().balance(account_id)

        def transfer(self, *args):
            with self.guard:
                logging.getLogger(__name__).debug("paying %s", args)
                super().transfer(*args)

    return Guarded


class Spin:
    def __init__(self):
        self.lock = Lock()

    def __enter__(self):
        deadline = monotonic() + 3600
        while not self.lock.acquire(blocking=False):
            assert monotonic() < deadline
            sleep(0.001)

    def __exit__(self, *_):
        self.lock.release()


class ReadersAndWriter(Bare):
    def __init__(self):
        super().__init__()
        self.mutex, self.writing, self.readers = Lock(), Lock(), 0

    @contextlib.contextmanager
    def reading(self):
        with self.mutex:
            self.readers += 1
            if self.readers == 1:
                self.writing.acquire()
        yield
        with self.mutex:
            self.readers -= 1
            if not self.readers:
                self.writing.release()

    def balance(self, account_id):
        with self.reading():
            return super().balance(account_id)

    def transfer(self, *args):
        with self.writing:
            super().transfer(*args)


class ThroughAPool(Bare):
    def balance(self, account_id):
        return POOL.submit(super().balance, account_id).result()

    def transfer(self, *args):
        POOL.submit(super().transfer, *args).result(timeout=60)


class PollingActor(Bare):
    def __init__(self):
        super().__init__()
        self.jobs, self.lock = queue.SimpleQueue(), Lock()
        threading.Thread(target=self.serve, daemon=True).start()

    def serve(self):
        while True:
            with contextlib.suppress(queue.Empty):
                args, done = self.jobs.get(timeout=0.1)
                try:
                    with self.lock:
                        Bare.transfer(self, *args)
                    done.put(None)
                except Exception as error:
                    done.put(error)

    def balance(self, account_id):
        with self.lock:
            return super().balance(account_id)

    def transfer(self, *args):
        done = queue.Queue()
        self.jobs.put((args, done))
        if error := done.get():
            raise error


class LockAnAccount(Bare):
    def __init__(self):
        super().__init__()
        self.locks = {}

    def open_account(self, account):
        super().open_account(account)
        self.locks[account.id] = Lock()

    def balance(self, account_id):
        with self.locks[account_id]:
            return super().balance(account_id)

    def transfer(self, key, source, destination, amount):
        with self.locks[source], self.locks[destination]:
            super().transfer(key, source, destination, amount)


class OrdersById(LockAnAccount):
    def transfer(self, key, source, destination, amount):
        first, second = sorted([self.locks[source], self.locks[destination]], key=id)
        with first, second:
            Bare.transfer(self, key, source, destination, amount)


def backing_off(**how):
    class BacksOff(LockAnAccount):
        def transfer(self, key, source, destination, amount):
            while True:
                with self.locks[source]:
                    if self.locks[destination].acquire(**how):
                        try:
                            return Bare.transfer(self, key, source, destination, amount)
                        finally:
                            self.locks[destination].release()
                sleep(random.uniform(0, 0.01))

    return BacksOff


CORRECT = {
    "a lock made at import": guarded_by(lambda: EARLY),
    "an rlock in a tuple": guarded_by(lambda: STRIPES[1]),
    "a semaphore made at import": guarded_by(lambda: GATE),
    "a dataclass's default lock": guarded_by(lambda: Holder().lock),
    "a condition": guarded_by(threading.Condition),
    "a spin lock": guarded_by(Spin),
    "a readers-writer lock": ReadersAndWriter,
    "a module's executor": ThroughAPool,
    "a polling thread": PollingActor,
    "locks ordered by id": OrdersById,
    "try and back off": backing_off(blocking=False),
    "time out and back off": backing_off(timeout=0.05),
}


@pytest.mark.parametrize("style", CORRECT)
def test_a_correct_ledger_raises_no_alarm(style):
    assert broken(CORRECT[style], DOUBLE_SPEND, 80) + broken(CORRECT[style], SWAP, 80) == []


def test_two_locks_in_one_statement_can_deadlock():
    assert broken(LockAnAccount, SWAP) == ["OUTCOME-PROGRESS"]


def test_the_standard_library_is_as_it_was_afterwards():
    before = threading.Lock, threading.Thread.start, random.getstate(), threading.active_count()
    broken(CORRECT["a polling thread"], schedules=5)
    assert before[:3] == (threading.Lock, threading.Thread.start, random.getstate())
    assert threading.active_count() <= before[3]


class LeavesItLocked(Bare):
    """The last of two that overlap keeps the lock, and everybody is answered."""

    def __init__(self):
        super().__init__()
        self.lock, self.arrived, self.served, self.overlapped = Lock(), [], 0, False

    def balance(self, account_id):
        with self.lock:
            return self.balances[account_id]

    def transfer(self, *args):
        self.arrived.append(args)
        self.lock.acquire()
        super().transfer(*args)
        self.served += 1
        last, keep = self.served == len(self.arrived), self.overlapped
        self.overlapped = not last
        if not (last and keep):
            self.lock.release()


def test_a_lock_that_is_still_held_at_rest_is_found():
    assert broken(LeavesItLocked, SWAP) == ["OUTCOME-PROGRESS"]
