"""The story in the terminal."""

import re

from recon_props.output.story import tell
from recon_props.zoo.catalog import pairs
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
