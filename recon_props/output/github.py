"""On GitHub Actions: an annotation on the line of each violation, and the job's summary."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TextIO

from recon_props.output import report
from recon_props.output.artifacts import Filed
from recon_props.output.results import NONDETERMINISM, Line, Run, Violation
from recon_props.output.story import printable

#: GitHub drops a step's whole summary when it is over 1 MiB.
MAX_SUMMARY_BYTES = 1_000_000


def publish(run: Run, filed: Sequence[Filed], stream: TextIO) -> None:
    if os.environ.get("GITHUB_ACTIONS") != "true":
        return
    workspace = Path(os.environ.get("GITHUB_WORKSPACE") or run.settings.root).resolve()
    for each in filed:
        print(_annotation(each, workspace), file=stream)
    if run.divergence:
        print(_command(printable(run.divergence), title=NONDETERMINISM), file=stream)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        text = report.markdown(run, filed).encode(errors="backslashreplace")
        try:
            with open(summary, "ab") as file:
                file.write(text[: max(0, MAX_SUMMARY_BYTES - file.tell())])
        except OSError as error:  # the verdict stands without it
            print(f"The job summary {summary} cannot be written: {error.strerror}.", file=stream)


def _annotation(filed: Filed, workspace: Path) -> str:
    violation = filed.violation
    said = [f"Expected: {violation.expected}", f"Actual: {violation.actual}"]
    said += [str(violation.hint)] if violation.hint else []
    message = "\n".join(map(printable, [*said, filed.command]))
    for line in _lines(violation):
        path = Path(line.path).resolve()
        if line.path and path.is_relative_to(workspace) and "site-packages" not in path.parts:
            file = path.relative_to(workspace).as_posix()
            return _command(message, file=file, line=line.number, title=violation.title)
    return _command(message, title=violation.title)


def _lines(violation: Violation) -> Iterator[Line]:
    """The best line to annotate comes first."""
    story = violation.story
    yield from violation.hint.lines if violation.hint else ()
    yield from (wait.line for wait in story.waits)
    yield from (step.line for step in reversed(story.steps[: violation.step]))
    yield from reversed(story.set_up)


def _command(message: str, **properties: object) -> str:
    listed = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
    )
    return f"::error {listed}::{_escaped(message)}"


def _escaped(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
