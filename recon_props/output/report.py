"""The Markdown report, and the object that `--json` prints."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from recon_props.checks.check import INVARIANTS
from recon_props.output.artifacts import Filed
from recon_props.output.results import NO_LEDGER, NONDETERMINISM, Coverage, Run, Violation
from recon_props.output.story import place, printable, tell

VIOLATIONS = "Canonical violations (gate-blocking)", "Local invariant violations (NEEDS_REVISION)"
_MARKUP = re.compile(r"[\\`*\[\]|~$]|<(?=[A-Za-z/!?])|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])")


def report_path(output_dir: Path, suffix: str) -> Path:
    return output_dir / "reports" / f"reconciliation-report.{suffix}"


def stub(run: Run) -> str:
    return "reference-fallback" if run.overview.is_reference else "project-native"


def as_json(run: Run, filed: Sequence[Filed]) -> dict[str, Any]:
    return {
        "verdict": run.verdict,
        "runId": run.id,
        "ledgerStub": stub(run),
        "checksum": run.checksum,
        "replayChecksum": run.replay_checksum,
        "violations": [each.record() for each in filed],
        "patterns": [
            {
                "id": pattern.id,
                "iterations": pattern.tally.iterations,
                "schedules": pattern.tally.schedules,
                "steps": pattern.tally.steps,
                "sweep": {
                    "schedules": pattern.sweep_schedules,
                    "cpuSeconds": round(pattern.sweep_seconds, 3),
                    "complete": pattern.sweep_complete,
                },
            }
            for pattern in run.coverage
        ],
    }


def headline(run: Run) -> str:
    count, tally = len(run.violations), run.tally
    return (
        f"{count} violation{'s' * (count != 1)} in {tally.schedules:,} schedules "
        f"and {tally.steps:,} steps, seed {run.settings.seed}"
    )


def sections(run: Run, filed: Sequence[Filed]) -> dict[str, Iterator[str]]:
    """The lines of Markdown under each title."""
    return {
        "Header": _header(run),
        "Verdict": _verdict(run, filed),
        VIOLATIONS[0]: _violations(filed, canonical=True),
        VIOLATIONS[1]: _violations(filed, canonical=False),
        "Generated reproducer tests": _tests(filed),
        "Simulation parameters used": _parameters(run),
        "Determinism replay result": _replay(run),
        "Coverage": _coverage(run),
    }


def markdown(run: Run, filed: Sequence[Filed]) -> str:
    lines = [f"# Reconciliation Report — {run.id}"]
    for title, body in sections(run, filed).items():
        lines += ["", f"## {title}", "", *(list(body) or ["None."])]
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).rstrip() + "\n"


def _text(value: object) -> str:
    """A user's words, which must not become markup."""
    return _MARKUP.sub(r"\\\g<0>", printable(str(value)))


def _item(label: str, value: object) -> str:
    return f"- {label}: {_text(value)}"


def _size(run: Run) -> Iterator[str]:
    yield _item("Seed", run.settings.seed)
    yield _item("Iterations", run.settings.iterations)
    yield _item("Max concurrency", run.settings.max_concurrency)


def _header(run: Run) -> Iterator[str]:
    canonical = sum(pattern.canonical for pattern in run.coverage)
    applicable = sum(check not in run.not_applicable for check in INVARIANTS)
    counts = "{} canonical + {} project-specific"
    yield _item("Domain", run.settings.domain)
    yield _item("Ledger stub", stub(run))
    yield from _size(run)
    yield _item("Patterns exercised", counts.format(canonical, len(run.coverage) - canonical))
    yield _item("Invariants checked", counts.format(applicable, len(run.local_checked)))
    yield _item("Determinism replay", "PASS" if run.checksum == run.replay_checksum else "FAIL")
    if run.overview.is_reference:
        yield from ("", f"> {NO_LEDGER}")


def _verdict(run: Run, filed: Sequence[Filed]) -> Iterator[str]:
    canonical = sum(violation.is_canonical for violation in run.violations)
    yield _item("Overall", run.verdict)
    yield _item("Canonical violations", canonical)
    yield _item("Local violations", len(run.violations) - canonical)
    yield _item("Generated reproducer tests", len(filed))
    for check, why in run.not_applicable.items():
        yield from ("", f"{check}: not applicable, as {why}.")
    if run.divergence:
        yield from ("", NONDETERMINISM)


def operation(violation: Violation) -> str:
    steps = violation.story.steps
    if violation.phase != "race":
        what = "before the clients start" if violation.phase == "set-up" else "at rest"
    elif 0 < violation.step <= len(steps):
        step = steps[violation.step - 1]
        what = f"{step.actor}: {step.operation or 'its own work'}, at {place(step)}"
    else:
        what = "in the race"
    return f"step {violation.step} of {violation.steps} ({what})"


def _violations(filed: Sequence[Filed], canonical: bool) -> Iterator[str]:
    for each in filed:
        violation = each.violation
        if violation.is_canonical == canonical:
            yield from ("", f"### {_text(violation.title)}", "")
            yield _item("Seed", violation.seed)
            yield _item("Iteration", violation.iteration)
            yield _item("Operation", operation(violation))
            yield _item("Expected", violation.expected)
            yield _item("Actual", violation.actual)
            yield f"- Reproducer: `{each.command}`"
            yield _item("Root cause hint", violation.hint or "none: the trace shows no cause")
            story = tell(violation).splitlines()[1:]
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", "".join(story)))])
            yield from ("", f"{fence}text", *story, fence)


def _tests(filed: Sequence[Filed]) -> Iterator[str]:
    for each in filed:
        yield f"- {_text(each.test)}"
    if filed:
        yield from ("", "Copy them to `tests/reproducers/` with `recon-props keep`.")


def _parameters(run: Run) -> Iterator[str]:
    yield from _size(run)
    yield _item("Patterns", ", ".join(pattern.id for pattern in run.coverage))


def _replay(run: Run) -> Iterator[str]:
    yield _item("First run checksum", run.checksum)
    yield _item("Second run checksum", run.replay_checksum)
    yield _item("Match", "yes" if run.checksum == run.replay_checksum else "no")
    if run.divergence:
        yield from ("", f"{NONDETERMINISM}. First difference: {_text(run.divergence)}")


def pattern_coverage(pattern: Coverage) -> str:
    tally = pattern.tally
    observed = f"{1 - tally.unseen / tally.steps:.0%}" if tally.steps else "none"
    return (
        f"{tally.schedules} schedules, {tally.steps} steps, {observed} of steps observed, "
        f"{len(tally.fault_sites)} fault sites tried, "
        f"sweep {'complete' if pattern.sweep_complete else 'incomplete'}"
    )


def not_checked(run: Run) -> list[str]:
    tally = run.tally
    lines = [f"{check}: not applicable, as {why}." for check, why in run.not_applicable.items()]
    if void := tally.schedules - tally.raced:
        lines.append(
            f"{void} schedules ended before their clients began, as when funding is refused."
        )
    if tally.unexplained:
        lines.append(
            f"In {tally.unexplained} schedules, too many outcomes were unknown to tell whether "
            "each happened wholly; balances were held only to their possible range."
        )
    return [*lines, *run.overview.limits]


def _coverage(run: Run) -> Iterator[str]:
    for pattern in run.coverage:
        yield _item(_text(pattern.id), pattern_coverage(pattern))
    yield _item("Instrumented modules", ", ".join(run.overview.modules))
    yield _item("Time source seen", ", ".join(sorted(run.tally.time_sources)) or "none")
    yield _item(
        "Calls that raised with no fault, as a deadlock victim does", run.tally.failed_calls
    )
    for title, lines in (
        ("Not checked", not_checked(run)),
        ("Rules not checked", run.rules_not_checked),
    ):
        if lines:
            yield from ("", f"### {title}", "", *(f"- {_text(line)}" for line in lines))
