"""Code that is safe on one event loop raises no alarm."""

import asyncio

import pytest

from recon_props import CannotRun, Scenario, transfer
from tests.ledgers import DOUBLE_SPEND, Bare, broken

CANCELLED = Scenario(
    {"alice": "100", "bob": "0"},
    [[transfer("alice", "bob", "80", "k", "cancel"), transfer("alice", "bob", "80", "k")]],
)


class NeverSuspends(Bare):
    async def transfer(self, *args):
        super().transfer(*args)


class ReturnsACoroutine(NeverSuspends):
    def transfer(self, *args):
        return super().transfer(*args)


class InAGroup(Bare):
    async def transfer(self, *args):
        async with asyncio.timeout(60), asyncio.TaskGroup() as group:
            group.create_task(asyncio.sleep(1))
            group.create_task(asyncio.to_thread(len, args))
        await asyncio.gather(asyncio.sleep(0), asyncio.wait_for(asyncio.sleep(2), 600))
        super().transfer(*args)


class CountsOnOrder(Bare):
    async def transfer(self, *args):
        order = []

        async def note(number):
            order.append(number)

        tasks = [asyncio.create_task(note(number)) for number in range(3)]
        await asyncio.sleep(0)
        if order != [0, 1, 2] or not all(task.done() for task in tasks):
            self.balances[args[1]] += 1
        super().transfer(*args)


class Batches(Bare):
    async def balance(self, account_id):
        await asyncio.sleep(0.01)
        return super().balance(account_id)

    async def transfer(self, *args):
        loop = asyncio.get_running_loop()
        due = asyncio.Event()
        loop.call_later(0.5, due.set)
        await due.wait()
        super().transfer(*args)


@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")  # cancelled before its start
@pytest.mark.parametrize(
    "ledger", [NeverSuspends, ReturnsACoroutine, InAGroup, CountsOnOrder, Batches]
)
def test_no_alarm(ledger):
    assert broken(ledger, DOUBLE_SPEND, 60) + broken(ledger, CANCELLED, 60) == []


def test_a_task_that_nobody_wakes_is_a_deadlock():
    class Forgets(Bare):
        async def transfer(self, *args):
            await asyncio.Event().wait()

    assert broken(Forgets, schedules=2) == ["OUTCOME-PROGRESS"]


def test_waiting_for_a_process_is_refused_with_its_line():
    class Shells(Bare):
        async def transfer(self, *args):
            await asyncio.create_subprocess_exec("true")

    with pytest.raises(CannotRun, match=r"test_loop.py:\d+: this waits for a socket or a process"):
        broken(Shells)
