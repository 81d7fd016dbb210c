"""The story in the terminal."""

import re
import threading
from collections import Counter
from decimal import Decimal

from recon_props import LedgerSpec, Scenario, explore, recover, transfer
from recon_props.output.story import tell
from recon_props.zoo.catalog import pairs
from tests.ledgers import Bare
from tests.zoo.found import found


def told(kind, name):
    """Each line of the story, without its line numbers and padding."""
    text = tell(found(next(pair for pair in pairs(kind) if pair.name == name)))
    return [" ".join(re.sub(r"\S+\.py:\d+ ", "", line).split()) for line in text.splitlines()]


def in_order(lines, *wanted):
    rest = iter(lines)
    return all(any(part in line for line in rest) for part in wanted)


def test_a_race_shows_the_check_the_pause_and_both_debits():
    lines = told("threads", "double_spend")
    debit = "self.balances[source] -= amount"
    assert in_order(lines, "< floor: -> paused", "client 2", debit, "client 1", debit, "-0.01")
    assert not any("#" in line for line in lines)


def test_a_key_that_we_made_up_is_shown_only_where_the_text_refers_to_it():
    assert not any("tx-" in line for line in told("threads", "double_spend"))
    assert in_order(told("threads", "refusal_moves_money"), "as tx-1-1", "tx-1-1 refused")


def test_a_deadlock_shows_who_waits_for_whom():
    assert in_order(told("threads", "ring_deadlock"), "waits for client 1", "waits for client 2")


def test_a_workers_and_a_tasks_own_lines_are_shown():
    assert in_order(told("threads", "checked_before_queueing"), "client 1", "thread 1")
    assert in_order(told("tasks", "queued_writer"), "fault: cancel", "task 1 reply.set_result")


def test_sql_is_shown_at_the_line_that_wanted_it_not_in_the_helper_that_sent_it():
    violation = found(next(pair for pair in pairs("sql") if pair.name == "commit_per_leg"))
    assert re.search(r"commit_per_leg.py:\d+  COMMIT  -> alice", tell(violation))
    assert in_order(told("sql", "commit_per_leg"), "BEGIN IMMEDIATE", "UPDATE accounts", "COMMIT")


def test_a_deadlock_shows_where_each_client_took_the_lock_that_it_holds():
    violation = found(next(pair for pair in pairs("threads") if pair.name == "ring_deadlock"))
    steps = tell(violation).partition("  expected")[0]
    taken = Counter(wait.taken_at.where for wait in violation.story.waits)
    assert taken and all(steps.count(f"{where} ") >= count for where, count in taken.items())


class Unlocked:
    spec = LedgerSpec(overdraft=True, idempotent=False)

    def __init__(self):
        self.held = {}

    def open_account(self, account):
        self.held[account.id] = Decimal(0)

    def balance(self, account_id):
        return self.held[account_id]

    def transfer(self, key, source, destination, amount):
        self.held[source] -= amount
        self.held[destination] += amount


class HidesHalves(Unlocked):
    """Readers wait for every writer, but writers do not wait for each other."""

    def __init__(self):
        super().__init__()
        self.locks = {"alice": threading.Lock(), "bob": threading.Lock()}

    def balance(self, account_id):
        with self.locks["alice"], self.locks["bob"]:
            return self.held[account_id]

    def transfer(self, key, source, destination, amount):
        with self.locks[source]:
            super().transfer(key, source, destination, amount)


def story_of(ledger, *payers):
    clients = [[transfer(payer, "carol", "1.00")] for payer in payers]
    scenario = Scenario({"alice": 0, "bob": 0, "carol": 0}, clients)
    return tell(explore(ledger, scenario, schedules=100).violations[0])


def test_a_line_that_reads_and_writes_at_one_go_is_shown_once():
    story = story_of(Unlocked, "alice")
    assert story.count("-= amount") == 1 and "write)" not in story


def test_the_read_and_the_write_of_a_line_are_told_apart_when_another_ran_between():
    lines = story_of(HidesHalves, "alice", "bob").splitlines()
    assert in_order(
        lines, "+= amount  (before its write)  -> paused", "client", "+= amount  (the write)"
    )


def test_the_start_says_how_an_account_differs():
    assert "alice 0.00 (expense)" in told("threads", "flipped_side")[1]
    assert "no floor)" in told("threads", "torn_read")[1]
    assert "(JPY)" in told("threads", "unbalanced_posting")[1]


def test_a_lookup_shows_what_it_answered():
    class SaysYes(Bare):
        def lookup(self, key):
            return True

    lost = transfer("alice", "bob", "1", key="k", fault="lost-request")
    [violation] = explore(
        SaysYes, Scenario({"alice": 1, "bob": 0}, [[lost], [recover("k")]]), 1
    ).violations
    assert in_order(tell(violation).splitlines(), "lookup k", "returned True")
    assert len(repr(violation)) < 1000
