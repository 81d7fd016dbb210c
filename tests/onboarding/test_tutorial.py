"""The commands of the tutorial and of the page on failures print what those pages show."""

import re
from pathlib import Path

from tests.onboarding.projects import ADAPTER, BANK, FIX, QUICK, TUTORIAL, write
from tests.projects import command

FAILURES = (Path(__file__).parents[2] / "docs" / "failures.md").read_text("utf-8")


def sessions(page):
    """Each command that the page shows, with the lines below it."""
    text = "".join(re.findall(r"```console\n(.*?)```", page, re.S))
    return [part.splitlines() for part in re.split(r"^\$ ", text, flags=re.M)[1:]]


def status_of(root, session):
    (program, *words), shown = session[0].split(), session[1:]
    typed = "".join(f"{line[6:]}\n" for line in shown if line.startswith("(Pdb) "))
    words += QUICK if words == ["run"] else ()
    done = command(root, *words, typed=typed, module=program.replace("-", "_"))
    for line in shown:
        if not line.startswith("(Pdb) "):
            assert line.removesuffix("...") in done.stdout, done.stdout + done.stderr
    return done.returncode


def test_from_an_empty_folder_to_a_pass(tmp_path):
    init, doctor, run, keep, failing, passing, again = sessions(TUTORIAL)
    write(tmp_path, {"bank.py": BANK})
    assert status_of(tmp_path, init) == 0
    write(tmp_path, {"tests/ledger_adapter.py": ADAPTER})
    assert [status_of(tmp_path, each) for each in (doctor, run, keep, failing)] == [0, 1, 0, 1]
    assert [status_of(tmp_path, each) for each in sessions(FAILURES)] == [1, 1]
    assert "timeline" in (tmp_path / ".vibeflow/reports/reconciliation-report.html").read_text()
    write(tmp_path, {"bank.py": BANK[: BANK.index("    def transfer")] + FIX})
    assert [status_of(tmp_path, each) for each in (passing, again)] == [0, 0]
