import json
import os
import re
import signal
import time
from pathlib import Path

import pytest

from tests.projects import DEBITS, QUICK, WALLET, Project

OVERDRAFT = "LEDGER-NON-NEGATIVE-BALANCE"


@pytest.fixture(scope="module")
def blocked(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("blocked"), "wallet:Racy")
    return project, *project.run(*QUICK)


def test_a_race_blocks_and_leaves_its_report_log_and_snapshot(blocked):
    project, status, result = blocked
    assert (status, result["verdict"], result["ledgerStub"]) == (1, "BLOCKED", "project-native")
    assert result["checksum"] == result["replayChecksum"]
    (violation,) = result["violations"]
    assert (violation["invariantId"], violation["patternId"]) == (OVERDRAFT, DEBITS)
    assert (violation["actual"], violation["confidence"]) == ("alice = -0.01", 1.0)
    (test,) = project.reproducers(result)
    assert json.loads((test.parents[1] / "violations.jsonl").read_text()) == violation
    snapshot = json.loads((project.root / violation["ledgerSnapshot"]).read_text())
    assert snapshot["accounts"][0]["balance"] == "-0.01"
    assert re.findall(r"^## (.+)", project.report.read_text(), re.MULTILINE) == [
        "Header",
        "Verdict",
        "Canonical violations (gate-blocking)",
        "Local invariant violations (NEEDS_REVISION)",
        "Generated reproducer tests",
        "Simulation parameters used",
        "Determinism replay result",
        "Coverage",
    ]


def test_one_seed_gives_one_result_in_any_folder_environment_and_number_of_workers(
    blocked, tmp_path
):
    project, _, result = blocked
    for workers, env in (("1", {"PYTHONHASHSEED": "5"}), ("8", {"CI": "true"})):
        other = Project(tmp_path / workers, "wallet:Racy")
        _, again = other.run(*QUICK, "--workers", workers, **env)
        assert again["checksum"] == result["checksum"]
        assert (
            other.reproducers(again)[0].read_bytes() == project.reproducers(result)[0].read_bytes()
        )


def test_a_reproducer_and_replay_fail_until_the_bug_is_fixed(tmp_path):
    project = Project(tmp_path, "wallet:Racy")
    _, result = project.run(*QUICK)
    test, replay = (
        str(project.reproducers(result)[0]),
        result["violations"][0]["reproducer"].split()[1:],
    )
    assert "alice = -0.01" in project.pytest(test).stdout
    assert project.command(*replay).returncode == 1

    assert project.command("keep").stdout.startswith("added")
    (kept,) = (tmp_path / "tests/reproducers").glob("*.py")
    own = kept.read_bytes() + b"\n# mine \xc3\xa9\n"
    kept.write_bytes(own.replace(b'"0.01"', b'"9.99"'))
    assert project.command("keep").stdout.startswith("updated")
    assert kept.read_bytes() == own

    # The saved failure blocks a run that would not have found it by itself.
    elsewhere = ("--iterations", "0", "--pattern", "CONCURRENT-TRANSFERS-RING", "--seed", "9")
    status, later = project.run(*elsewhere)
    assert (status, later["violations"][0]["seed"]) == (1, 1337)

    project.write("wallet.py", WALLET + "\nRacy = Fixed\n")
    assert project.pytest("tests").returncode == 0
    assert project.command(*replay).returncode == 0
    assert project.run(*elsewhere)[0] == 0


def test_with_no_ledger_the_reference_passes_and_says_so_in_plain_text(tmp_path):
    project = Project(tmp_path, ledger=None)
    done = project.command("run", "--iterations", "20", FORCE_COLOR="1")
    notice = "no production ledger stub; validation against reference implementation only"
    assert done.returncode == 0
    assert notice in done.stdout and notice in project.report.read_text()
    assert "\x1b" not in done.stdout + done.stderr
    assert "- Patterns exercised: 6 canonical + 0 project-specific" in project.report.read_text()


@pytest.mark.parametrize("words", [(), ("--json",)])
def test_a_pass_exits_0_although_nobody_reads_the_pipe(tmp_path, words):
    with Project(tmp_path).start("run", *QUICK, *words) as process:
        process.stdout.close()
        assert process.wait(timeout=300) == 0


def test_a_refused_run_leaves_no_stale_report(tmp_path):
    project = Project(tmp_path, domain="games")
    project.write(".vibeflow/reports/reconciliation-report.md", "- Overall: PASS")
    done = project.command("run")
    assert (done.returncode, project.report.exists()) == (2, False)
    assert "financial" in done.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import missing_package", "mine.py:3: importing mine raised ModuleNotFoundError"),
        ("class Other: pass", "has no attribute 'Mine'"),
        (
            "class Mine(Fixed):\n def transfer(self, *_):\n  os.abort()",
            "mine.py:5: the ledger crashed the interpreter",
        ),
        (
            "class Mine(Fixed):\n def transfer(self, *_):\n  os.read(os.pipe()[0], 1)",
            "mine.py:5: this call blocks where the simulator cannot see",
        ),
        (
            "import asyncio\nclass Mine(Fixed):\n def transfer(self, *_):\n"
            "  asyncio.run(asyncio.sleep(0.01))",
            "mine.py:6: this waits in an event loop of the ledger's own",
        ),
    ],
)
def test_a_ledger_that_cannot_be_run_is_told_where(tmp_path, source, message):
    project = Project(tmp_path, "mine:Mine")
    project.adapter(source)
    done = project.command("run", *QUICK)
    assert (done.returncode, project.report.exists()) == (2, False)
    assert message in done.stderr


def test_a_nondeterministic_ledger_is_blocked_at_the_first_step_that_differs(tmp_path):
    project = Project(tmp_path, "mine:Mine")
    project.adapter(
        """\
        try:
            os.mkdir("taken")
            FIRST = True
        except FileExistsError:
            FIRST = False

        class Mine(Fixed):
            def move(self, key, source, destination, amount):
                if FIRST and source == destination:
                    raise Rejected("not today")
                super().move(key, source, destination, amount)
        """
    )
    status, result = project.run(*QUICK)
    assert (status, result["violations"]) == (1, [])
    assert result["checksum"] != result["replayChecksum"]
    report = project.report.read_text()
    assert "determinism violation: same seed produced different results" in report
    assert re.search(r"schedule \d+, step \d+: .*mine.py:12", report)


def _workers(project):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            ours = (process / "cwd").resolve() == project.root.resolve()
            if ours and b"recon_props.run.worker" in (process / "cmdline").read_bytes():
                found.append(int(process.name))
        except OSError:
            continue
    return found


def _busy_project(root):
    project = Project(root, "mine:Mine")
    project.adapter("open('imported', 'w').close()\nMine = Fixed")
    return project


def _wait_for_import(project, process):
    while not (project.root / "imported").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.02)


linux = pytest.mark.skipif(not Path("/proc/self").exists(), reason="looks for workers in /proc")


@linux
def test_ctrl_c_ends_every_worker_and_writes_nothing(tmp_path):
    project = _busy_project(tmp_path)
    with project.start("run", "--iterations", "100000") as process:
        _wait_for_import(project, process)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert process.returncode == 130
    assert _workers(project) == []
    assert not (tmp_path / ".vibeflow").exists()


@linux
def test_a_worker_that_is_killed_has_its_shard_run_again(tmp_path):

    project = _busy_project(tmp_path)
    words = ("run", "--json", "--iterations", "300", "--pattern", DEBITS)
    with project.start(*words) as process:
        _wait_for_import(project, process)
        os.kill(_workers(project)[0], signal.SIGKILL)
        result = json.loads(process.communicate(timeout=300)[0])
    assert (result["verdict"], result["patterns"][0]["iterations"]) == ("PASS", 300)


def test_a_dask_cluster_gives_the_same_result_although_a_worker_dies(blocked, tmp_path):
    from distributed import LocalCluster

    _, _, expected = blocked
    project = Project(tmp_path, "wallet:Racy")
    project.write("wallet.py", WALLET + "\nopen('imported', 'w').close()\n")
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        with project.start("run", "--json", *QUICK, "--dask", cluster.scheduler_address) as process:
            _wait_for_import(project, process)
            os.kill(cluster.workers[0].pid, signal.SIGKILL)
            out, err = process.communicate(timeout=300)
        assert process.returncode == 1, err
    result = json.loads(out)
    assert result["checksum"] == result["replayChecksum"] == expected["checksum"]
    assert (
        project.reproducers(result)[0].read_bytes()
        == blocked[0].reproducers(expected)[0].read_bytes()
    )


def test_the_demo_catches_the_double_spend_and_passes_the_fix(tmp_path):
    done = Project(tmp_path).command("demo")
    assert done.returncode == 0
    assert re.search(r"BLOCKED.*reproduce\(Wallet, .*PASS", done.stdout, re.DOTALL)
