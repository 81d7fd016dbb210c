"""The documented adapters, on the pinned packages, each in an environment of its own."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.engine.drivers.support import needs_postgres

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "docs" / "examples"
#: Takes a list of [adapter, scenario, schedules], and prints the checks that fail in each.
SCRIPT = """
import json, sys
import adapter
from recon_props import Scenario, credit, debit, explore, post, reverse, transfer

start = {"a": "100", "b": "0", "c": "0"}
pay = transfer("a", "b", "80", key="pay")
split = post(debit("a", "3"), credit("b", "1"), credit("c", "2"))
scenarios = {
    "two debits": Scenario(start, [[transfer("a", "b", "80")]] * 2),
    "two reversals": Scenario(start | {"b": "100"}, [[pay, reverse("pay"), reverse("pay")]]),
    "three legs": Scenario(start, [[split]]),
    "faults": Scenario(start, [[split], [transfer("b", "a", "1", fault="write-error")]]),
}
runs = [explore(getattr(adapter, a), scenarios[s], n) for a, s, n in json.loads(sys.argv[1])]
print(json.dumps([{v.check: v.actual for v in run.violations} for run in runs]))
"""


@pytest.fixture(scope="module")
def failures(tmp_path_factory):
    def uv(*args):
        subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, args)], check=True)

    def run(example, *cases, **env):
        python = tmp_path_factory.getbasetemp() / f"venv-{example}" / "bin" / "python"
        if not python.exists():
            uv("venv", "--python", sys.executable, python.parents[1])
            uv("pip", "install", "--python", python, "--editable", ROOT)
            only = ["--no-deps"] if example == "python_accounting" else []
            uv(
                "pip",
                "install",
                "--python",
                python,
                *only,
                "-r",
                EXAMPLES / example / "requirements.txt",
            )
        done = subprocess.run(
            [python, "-c", SCRIPT, json.dumps(cases)],
            cwd=tmp_path_factory.mktemp(example),
            env=os.environ | env | {"PYTHONPATH": str(EXAMPLES / example)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@needs_postgres
def test_oscar_on_postgres_overdraws_unless_the_caller_locks_rows(failures):
    plain, locked = failures(
        "oscar", ["Adapter", "two debits", 12], ["WithRowLocks", "two debits", 12]
    )
    assert plain["LEDGER-NON-NEGATIVE-BALANCE"].startswith("a = -60.00")
    assert locked == {}


def test_oscar_on_sqlite_overdraws_and_refunds_twice(failures):
    debits, reversals = failures(
        "oscar",
        ["Adapter", "two debits", 12],
        ["Adapter", "two reversals", 1],
        OSCAR_DATABASE="sqlite",
    )
    assert "LEDGER-NON-NEGATIVE-BALANCE" in debits
    assert reversals == {"OUTCOME-EXACTLY-ONCE": "a = 180.00"}


def test_python_accounting_commits_an_entry_row_by_row(failures):
    (found,) = failures("python_accounting", ["Adapter", "three legs", 1])
    assert "LEDGER-DOUBLE-ENTRY" in found
    assert "OUTCOME-PROGRESS" not in found


@needs_postgres
def test_hordak_raises_no_alarm(failures):
    assert failures("hordak", ["Adapter", "faults", 15]) == [{}]


def test_vaulteq_raises_no_alarm(failures):
    assert failures("vaulteq", ["Adapter", "faults", 40]) == [{}]
