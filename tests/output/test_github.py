"""Annotations and the job's summary on GitHub Actions."""

import io
import json
from dataclasses import replace

from recon_props.output.github import MAX_SUMMARY_BYTES, publish
from recon_props.zoo.threads.double_spend import PAIR
from tests.onboarding.projects import BANK, QUICK, buggy_project
from tests.output.runs import run_of
from tests.projects import command
from tests.zoo.found import found


def test_a_violation_is_annotated_on_its_line_and_json_stays_clean(tmp_path):
    summary = tmp_path / "summary.md"
    summary.write_text("An earlier step.\n")
    done = command(
        buggy_project(tmp_path / "service"),
        *("run", "--json", *QUICK),
        GITHUB_ACTIONS="true",
        GITHUB_WORKSPACE=str(tmp_path),
        GITHUB_STEP_SUMMARY=str(summary),
    )
    assert json.loads(done.stdout)["verdict"] == "BLOCKED"
    line = next(n for n, text in enumerate(BANK.splitlines(), 1) if "< floor" in text)
    assert f"\n::error file=service/bank.py,line={line},title=LEDGER-NON-NEG" in done.stderr
    report = (tmp_path / "service/.vibeflow/reports/reconciliation-report.md").read_text("utf-8")
    assert summary.read_text("utf-8") == f"An earlier step.\n{report}"


def test_a_ledgers_words_stay_inside_one_annotation(tmp_path, monkeypatch):
    summary = tmp_path / "summary.md"
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    odd = replace(found(PAIR), actual="5%\n::notice::x" + "y" * MAX_SUMMARY_BYTES, pattern="A,B::C")
    publish(*run_of(tmp_path, odd), stream := io.StringIO())
    [line] = stream.getvalue().splitlines()
    # The wallet lies outside the workspace, so there is no file to name.
    assert line.startswith(
        "::error title=LEDGER-NON-NEGATIVE-BALANCE violated under A%2CB%3A%3AC::"
    )
    assert "%0AActual: 5%25 ::notice::x" in line
    assert summary.stat().st_size == MAX_SUMMARY_BYTES


def test_elsewhere_nothing_is_printed(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)
    publish(*run_of(tmp_path, found(PAIR)), stream := io.StringIO())
    assert not stream.getvalue()
