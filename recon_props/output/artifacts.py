"""A run's own folder: the violation log, the reproducers and the snapshots."""

from __future__ import annotations

import itertools
import json
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recon_props.errors import CannotRun
from recon_props.files import read_text, write_whole
from recon_props.ledger import codec
from recon_props.output.results import Violation
from recon_props.project.settings import Settings

if TYPE_CHECKING:
    from recon_props.output.reproducer import Origin

TESTS, SNAPSHOTS, LOG = "generated-tests", "snapshots", "violations.jsonl"


@dataclass(frozen=True)
class Filed:
    """A violation, and where its files are. Paths are from the project's root."""

    violation: Violation
    id: str
    test: str
    snapshot: str

    @property
    def command(self) -> str:
        return f"recon-props replay {shlex.quote(self.id)}"

    def record(self) -> dict[str, Any]:
        violation = self.violation
        return {
            "id": self.id,
            "invariantId": violation.check,
            "patternId": violation.pattern,
            "seed": violation.seed,
            "iteration": violation.iteration,
            "operationIndex": violation.step,
            "ledgerSnapshot": self.snapshot,
            "expected": violation.expected,
            "actual": violation.actual,
            "severity": "critical",
            "confidence": violation.confidence,
            "reproducer": self.command,
        }


def runs_folder(output_dir: Path) -> Path:
    return output_dir / "artifacts" / "reconciliation"


def new_run(settings: Settings) -> str:
    """Make a folder that no other run has, and give its name, the run id."""
    stem = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}-{settings.seed}"
    for number in itertools.count(1):
        run_id = stem if number == 1 else f"{stem}.{number}"
        try:
            runs_folder(settings.output_dir).mkdir(parents=True, exist_ok=True)
            (runs_folder(settings.output_dir) / run_id).mkdir()
        except OSError as error:
            if not (runs_folder(settings.output_dir) / run_id).exists():
                raise CannotRun(
                    f"{settings.output_dir} cannot be written: {error.strerror}. "
                    "Set output-dir to a folder that can."
                ) from None
        else:
            break
    return run_id


def shown(path: Path, root: Path) -> str:
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def file_all(
    run_id: str, settings: Settings, violations: Sequence[Violation], origin: Origin | None
) -> list[Filed]:
    folder, filed = runs_folder(settings.output_dir) / run_id, []
    for number, violation in enumerate(violations, 1):
        from recon_props.output.reproducer import reproducer, test_name

        assert origin is not None
        name = test_name(violation)
        name += f"_{number}" if (folder / TESTS / f"{name}.py").exists() else ""
        test, snapshot = folder / TESTS / f"{name}.py", folder / SNAPSHOTS / f"{number}.json"
        state = {
            "format": codec.FORMAT,
            "invariantId": violation.check,
            "patternId": violation.pattern,
            "step": violation.step,
            **violation.snapshot,
            "ledger": origin.ledger,
            "check": origin.checks.get(violation.check),
            "foundBy": violation.found_by,
            "scenario": violation.scenario_data,
        }
        write_whole(test, reproducer(violation, origin))
        write_whole(snapshot, json.dumps(state, indent=2) + "\n")
        paths = shown(test, settings.root), shown(snapshot, settings.root)
        filed.append(Filed(violation, f"{run_id}-v{number}", *paths))
    write_whole(folder / LOG, "".join(json.dumps(each.record()) + "\n" for each in filed))
    return filed


def find_run(output_dir: Path, run_id: str | None) -> Path:
    """That run's folder; by default, that of the latest run with a violation."""
    folder = runs_folder(output_dir)
    if run_id is not None:
        if not (folder / run_id / LOG).is_file():
            raise CannotRun(
                f"There is no run {run_id} in {folder}. Leave the id out for the latest."
            )
        return folder / run_id
    logs = [log for log in folder.glob(f"*/{LOG}") if log.stat().st_size]
    if not logs:
        raise CannotRun(f"No run in {folder} found a violation. Make one with: recon-props run")
    return max(logs, key=lambda log: (log.stat().st_mtime_ns, log.parent.name)).parent


def read_snapshot(path: Path) -> dict[str, Any]:
    try:
        return require_format(json.loads(read_text(path)), str(path))
    except json.JSONDecodeError as error:
        raise CannotRun(f"{path}:{error.lineno}: this is not JSON: {error.msg}.") from None


def require_format(stored: Any, name: str) -> dict[str, Any]:
    if not isinstance(stored, dict) or not {"format", "scenario", "invariantId"} <= stored.keys():
        raise CannotRun(f"{name} is not a failure that recon-props saved. Restore or delete it.")
    if stored["format"] != codec.FORMAT:
        raise CannotRun(
            f"{name} has format {stored['format']!r}, and this release reads up to "
            f"{codec.FORMAT}. Upgrade recon-props."
        )
    return stored
