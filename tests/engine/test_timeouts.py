"""A timeout that is shorter than the sleeps which it waits out does fire, and a longer one not."""

import asyncio
import contextlib
import threading
import time

import pytest

from recon_props import Rejected, Scenario, explore, transfer
from recon_props.output.story import tell
from tests.ledgers import DOUBLE_SPEND, SWAP, Bare, broken

OVERDRAWN = "LEDGER-NON-NEGATIVE-BALANCE"


def on_threads(timeout, careful, janitor=False):
    class Wallet(Bare):
        def __init__(self):
            super().__init__()
            self.lock, self.books = threading.Lock(), threading.Lock()
            if janitor:
                threading.Thread(target=self.sweep_up, daemon=True).start()

        def sweep_up(self):
            while True:
                time.sleep(60)

        def balance(self, account_id):
            with self.books:
                return self.balances[account_id]

        def transfer(self, key, source, destination, amount):
            taken = self.lock.acquire(timeout=timeout)
            if careful and not taken:
                raise careful("busy")
            try:
                self.require(source, destination, amount)
                time.sleep(0.05)
                with self.books:
                    self.balances[source] -= amount
                    self.balances[destination] += amount
            finally:
                if taken:
                    self.lock.release()

    return Wallet


def on_tasks(timeout, careful):
    class Wallet(Bare):
        def __init__(self):
            super().__init__()
            self.lock = asyncio.Lock()

        async def transfer(self, key, source, destination, amount):
            taken = False
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    taken = await self.lock.acquire()
            if careful and not taken:
                raise careful("busy")
            try:
                self.require(source, destination, amount)
                await asyncio.sleep(0.05)
                self.balances[source] -= amount
                self.balances[destination] += amount
            finally:
                if taken:
                    self.lock.release()

    return Wallet


@pytest.mark.parametrize("wallet", [on_threads, on_tasks])
def test_going_on_without_the_lock_is_found(wallet):
    assert OVERDRAWN in broken(wallet(0.01, careful=None))


@pytest.mark.parametrize("wallet", [on_threads, on_tasks])
def test_the_sleeps_of_a_queue_add_up(wallet):
    queue = Scenario({"alice": "60", "bob": "0"}, [[transfer("alice", "bob", "10")]] * 8)
    assert OVERDRAWN in broken(wallet(0.27, careful=None), queue)
    assert not broken(wallet(0.37, careful=None), queue)


@pytest.mark.parametrize("wallet", [on_threads, on_tasks])
def test_giving_up_is_no_alarm(wallet):
    assert not broken(wallet(0.01, careful=TimeoutError))


@pytest.mark.parametrize("wallet", [on_threads, on_tasks])
def test_a_timeout_longer_than_the_sleep_does_not_fire(wallet):
    assert not broken(wallet(5, careful=Rejected), SWAP)


def test_the_story_and_the_hint_tell_of_the_timeout():
    violation = explore(on_threads(0.01, careful=None), DOUBLE_SPEND, 150).violations[0]
    assert "-> its wait timed out" in tell(violation)
    assert "acquire(timeout" in violation.hint.lines[0].source
    assert "timed out" in violation.hint.cause


def test_another_sleeper_does_not_make_it_fire():
    assert not broken(on_threads(5, careful=Rejected, janitor=True), SWAP)
