"""Rewritten code means what it meant, and can be paused wherever a race can be."""

import functools
import importlib
import os
import queue
import random
import threading
import time
import uuid
from collections import defaultdict

import pytest

from recon_props import Scenario, check, explore, read, sandbox, transfer
from recon_props.engine import points  # noqa: F401  (puts the hooks in place)
from recon_props.engine.rewrite import rewrite
from tests.ledgers import SWAP, Bare, broken

AWKWARD = b'''
class Base:
    def name(self):
        return "base"

class Child(Base):
    __hidden = 1

    def name(self, *more, flag=True):
        """The docstring."""
        total = 0
        def add(n):
            nonlocal total
            total += n
        for n in (1, 2, 3):
            add(n)
        else:
            self.__hidden += total
        while (total := total - 4) > 0:
            continue
        try:
            match more:
                case (first, *_): raise KeyError(first)
        except KeyError as error:
            self.seen = self.also = str(error)
        finally:
            total -= 1
        return super().name(), self.__hidden, total, self.seen, [x for x in self.count()]

    def count(self):
        yield from (1, 2)

result = Child().name("k"), Child.name.__doc__
'''


def test_rewritten_code_gives_the_same_results():
    plain, rewritten = {}, {}
    exec(AWKWARD, plain)
    exec(rewrite(AWKWARD, "awkward.py").code, rewritten)
    assert rewritten["result"] == plain["result"]
    assert plain["result"] == (("base", 7, -3, "'k'", [1, 2]), "The docstring.")


class Journalled(Bare):
    """Its balances are read under a lock, so only a lost update can show."""

    def __init__(self):
        super().__init__()
        self.count, self.counts, self.lock = 0, {"n": 0}, threading.Lock()

    def balance(self, account_id):
        with self.lock:
            return super().balance(account_id)

    def transfer(self, *args):
        with self.lock:
            super().transfer(*args)
        self.bump()


class Augmented(Journalled):
    def bump(self):
        self.count += 1


class SpeltOut(Journalled):
    def bump(self):
        self.count = self.count + 1


class ByGet(Journalled):
    def bump(self):
        self.counts["n"] = self.counts.get("n") + 1


class ByUpdate(Journalled):
    def bump(self):
        self.counts.update({"n": self.counts["n"] + 1})


class ByKeyword(Journalled):
    def bump(self):
        self.counts.update(n=self.counts["n"] + 1)


class BySetattr(Journalled):
    def bump(self):
        setattr(self, "count", self.count + 1)  # noqa: B010


class InALambda(Journalled):
    bump = lambda self: self.counts.update(n=self.counts["n"] + 1)  # noqa: E731


class Locked(Journalled):
    def bump(self):
        with self.lock:
            self.count += 1


@pytest.mark.parametrize(
    ("ledger", "loses"),
    [(ledger, True) for ledger in (Augmented, SpeltOut, ByGet, ByUpdate, ByKeyword, BySetattr)]
    + [(InALambda, True), (Locked, False)],
)
def test_an_update_in_one_statement_can_be_lost(ledger, loses):
    assert _loses_a_count(ledger) == loses


def _loses_a_count(ledger):
    @check("COUNTED", when=lambda view: view.at_rest)
    def counted(view):
        assert view.ledger.count + view.ledger.counts["n"] == len(view.ledger.paid)

    scenario = Scenario({"alice": "9", "bob": "0"}, [[transfer("alice", "bob", "1")]] * 2)
    found = broken(ledger, scenario, 600, checks=[counted])
    assert set(found) <= {"LEDGER-LOCAL-COUNTED"}
    return bool(found)


@pytest.mark.parametrize(
    ("factory", "loses"), [(lambda: threading.Lock(), True), (threading.Lock, False)]
)
def test_two_threads_can_both_be_in_the_factory_of_a_defaultdict(factory, loses):
    class LazyLock(Journalled):
        def __init__(self):
            super().__init__()
            self.locks = defaultdict(factory)

        def bump(self):
            with self.locks[len(self.paid) > 1]:  # the funding has taken another
                self.count += 1

    assert _loses_a_count(LazyLock) == loses


def test_a_lock_that_a_read_makes_does_not_hide_the_race_to_make_it():
    class LazyLocks(Bare):
        def __init__(self):
            super().__init__()
            self.locks = defaultdict(lambda: threading.Lock())

        def balance(self, account_id):
            with self.locks[account_id]:
                return super().balance(account_id)

        def transfer(self, key, source, destination, amount):
            with self.locks[min(source, destination)], self.locks[max(source, destination)]:
                super().transfer(key, source, destination, amount)

    paying = [[transfer("alice", "bob", "1")], [transfer("carol", "bob", "1")]]
    scenario = Scenario({"alice": 1, "bob": 0, "carol": 1}, paying)
    assert "LEDGER-CONSERVATION" in broken(LazyLocks, scenario, 3000)


@pytest.mark.parametrize("kind", ["semaphore", "queue"])
@pytest.mark.parametrize(("size", "checks"), [(2, ["OUTCOME-PROGRESS"]), (3, [])])
def test_others_run_between_two_takings_from_a_pool(kind, size, checks):
    class Pooled(Locked):
        def __init__(self):
            super().__init__()
            self.permits, self.pool = threading.Semaphore(size), queue.Queue()
            for number in range(size):
                self.pool.put(number)

        def bump(self):
            if kind == "semaphore":
                with self.permits, self.permits:
                    return
            for taken in self.pool.get(), self.pool.get():
                self.pool.put(taken)

    assert broken(Pooled, SWAP) == checks


PAIR = (lambda: abs(-1), lambda: abs(-2))


def test_two_lambdas_on_one_line_keep_their_own_code():
    class Calls(Locked):
        def bump(self):
            results.add(tuple(each() for each in PAIR))

    results = set()
    assert not broken(Calls, schedules=2)
    assert results == {(1, 2)}


def test_a_standard_cache_can_keep_a_stale_balance():
    class Cached(Locked):
        @functools.lru_cache  # noqa: B019
        def balance(self, account_id):
            with self.lock:
                return self.balances[account_id]

        def bump(self):
            self.balance.cache_clear()

    scenario = Scenario(
        {"alice": "9", "bob": "0"}, [[transfer("alice", "bob", "1")], [read("bob")]]
    )
    assert "OUTCOME-EXACTLY-ONCE" in broken(Cached, scenario, 400)


def test_chance_and_time_are_the_same_in_each_play_of_a_schedule():
    seen = []

    class Curious(Locked):
        def bump(self):
            chance = (
                random.random(),
                random.Random().random(),
                uuid.uuid4(),
                os.urandom(4),
                id(self),
            )
            seen.append((*chance, time.time(), time.monotonic(), sandbox.now()))

    scenario = Scenario({"alice": "1", "bob": "0"}, [[transfer("alice", "bob", "1")]])
    last = []
    for seed in (1, 1, 2):
        explore(Curious, scenario, 4, seed)
        last.append(seen[-1])
    assert last[0] == last[1]
    assert all(one != other for one, other in zip(last[0][:5], last[2][:5], strict=True))
    assert (time.gmtime(last[0][5]).tm_year, last[0][7].year) == (2021, 2011)


def test_a_module_that_is_edited_and_imported_again_runs_its_new_lines(tmp_path, monkeypatch):
    source = tmp_path / "edited_wallet.py"
    text = (
        "from tests.ledgers import Bare\n"
        "import threading\n"
        "class Wallet(Bare):\n"
        "    lock = threading.RLock()\n"
        "    def balance(self, account_id):\n"
        "        with self.lock:\n"
        "            return super().balance(account_id)\n"
        "    def transfer(self, *args):\n"
        "        with {}:\n"
        "            super().transfer(*args)\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    source.write_text(text.format("threading.RLock()"))
    module = importlib.import_module("edited_wallet")
    assert broken(module.Wallet)
    source.write_text(text.format("self.lock"))
    assert not broken(importlib.reload(module).Wallet)
