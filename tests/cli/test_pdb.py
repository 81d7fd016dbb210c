"""`recon-props replay --pdb` stops in the ledger's own frame."""

import re

import pytest

from tests.onboarding.projects import QUICK, buggy_project, write
from tests.projects import command


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    root = buggy_project(tmp_path_factory.mktemp("project"))
    assert command(root, "run", *QUICK).returncode == 1
    return root


def debugged(root, *typed, what=()):
    """What pdb said at first, and then to each command."""
    done = command(root, "replay", "--pdb", *what, typed="".join(f"{line}\n" for line in typed))
    assert (done.returncode, done.stderr) == (1, "")
    return done.stdout.split("(Pdb) ")


def test_it_stops_before_the_breaking_write_and_steps_on(project):
    ask = "p self.balances[destination]"
    first, before, where, stepped, after, *_ = debugged(project, ask, "where", "next", ask, "c")
    assert "alice = -0.01" in first and first.endswith("-> self.balances[destination] += amount\n")
    assert (before, after) == ("Decimal('0.01')\n", "Decimal('0.02')\n")
    assert re.findall(r"(\w+\.py)\(", where) == ["adapter.py", "bank.py"]
    assert "bank.py" in stepped


@pytest.mark.parametrize("typed", [[], ["next"] * 60])
def test_every_way_of_leaving_keeps_the_verdict(project, typed):
    said = debugged(project, *typed)
    assert not any("recon_props" in answer for answer in said[1:])


def test_a_reproducer_can_be_debugged_too(project):
    [test] = project.glob(".vibeflow/artifacts/*/*/generated-tests/test_non_negative*.py")
    assert debugged(project, "p amount", "quit", what=[str(test)])[1] == "Decimal('0.01')\n"


@pytest.mark.parametrize(
    ("ledger", "function"),
    [
        ("tasks.check_await_debit:AwaitsAfterChecking", "move"),
        ("threads.checked_before_queueing:ChecksInAnotherJob", "write"),
        ("sql.commit_per_leg:CommitsEachLeg", "move"),
    ],
)
def test_it_stops_in_a_task_in_a_worker_and_at_a_statement(tmp_path, ledger, function):
    module, name = ledger.split(":")
    test = f"""
from recon_props import Scenario, reproduce, transfer
from recon_props.zoo.{module} import PAIR, {name}

def test_it():
    clients = [[transfer("alice", "bob", "1.00")]] * PAIR.clients
    reproduce({name}, Scenario({{"alice": "1.00", "bob": "0.00"}}, clients), PAIR.check)
"""
    write(tmp_path, {"test_it.py": test})
    first, stepped, *_ = debugged(tmp_path, "next", "quit", what=["test_it.py"])
    assert f"){function}()" in first and "zoo" in stepped
