"""An unmodified package from PyPI, through the real command."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "larzledger"


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(EXAMPLE, tmp_path / "project", ignore=shutil.ignore_patterns(".*"))


def python(project, *args):
    command = [sys.executable, "-m", *map(str, args)]
    return subprocess.run(command, cwd=project, capture_output=True, text=True)


def run(project, *args):
    done = python(project, "recon_props", "run", "--json", "--iterations", 10, *args)
    assert done.stdout, done.stderr
    return done.returncode, json.loads(done.stdout)


def test_larzledger_is_blocked_with_a_reproducer_that_points_into_its_own_lines(project):
    status, result = run(project)
    assert (status, result["verdict"]) == (1, "BLOCKED")
    assert result["checksum"] == result["replayChecksum"]
    assert result["violations"][0]["invariantId"] == "LEDGER-CONSERVATION"
    [reproducer] = project.glob(".vibeflow/**/test_conservation_*.py")
    assert "larzledger/ledger.py:115" in reproducer.read_text()
    done = python(project, "pytest", reproducer)
    assert done.returncode == 1
    assert "larzledger/ledger.py:115  acct.debits += d" in done.stdout


def test_larzledger_passes_with_one_lock_around_its_calls(project):
    status, result = run(project, "--ledger", "adapter:WithLock")
    assert (status, result["verdict"], result["violations"]) == (0, "PASS", [])
    assert [pattern["iterations"] for pattern in result["patterns"]] == [10] * 6
