"""Shrunk failures, kept in a Hypothesis example database so that later runs try them first.

Each is one file, named by its content, so two branches that both add some merge cleanly.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recon_props.checks.check import CANONICAL, specificity
from recon_props.errors import CannotRun
from recon_props.ledger import codec
from recon_props.output.artifacts import require_format
from recon_props.output.results import CONFIDENT, Violation
from recon_props.run.search import Search
from recon_props.run.story import narrate

if TYPE_CHECKING:
    from hypothesis.database import ExampleDatabase

    from recon_props.run.subject import Subject

_KEY = b"recon-props"


def _folder(output_dir: Path) -> Path:
    return output_dir / "saved-failures"


def _database(output_dir: Path) -> ExampleDatabase:
    from hypothesis.database import DirectoryBasedExampleDatabase

    return DirectoryBasedExampleDatabase(_folder(output_dir))


def _save(output_dir: Path, violation: Violation, ledger: str) -> None:
    stored = {
        "format": codec.FORMAT,
        "invariantId": violation.check,
        "patternId": violation.pattern,
        "ledger": ledger,
        "seed": violation.seed,
        "iteration": violation.iteration,
        "foundBy": violation.found_by,
        "scenario": violation.scenario_data,
    }
    _database(output_dir).save(_KEY, json.dumps(stored).encode())


def merge(
    output_dir: Path, ledger: str | None, found: Iterable[Violation], retried: Iterable[object]
) -> list[Violation]:
    """Save what the search found anew, and add the saved failures that it did not find."""
    violations = {each.check: each for each in retried if isinstance(each, Violation)}
    for violation in found:
        if ledger and violation.check not in violations and violation.confidence >= CONFIDENT:
            _save(output_dir, violation, ledger)
        violations[violation.check] = violation
    return [violations[check] for check in sorted(violations, key=specificity)]


def load(output_dir: Path) -> list[Retry]:
    retries = []
    for value in sorted(_database(output_dir).fetch(_KEY)) if _folder(output_dir).is_dir() else ():
        files = (path for path in _folder(output_dir).glob("*/*") if path.read_bytes() == value)
        try:
            stored = json.loads(value)
        except ValueError:
            stored = None
        sound = isinstance(stored, dict) and stored.get("format") == codec.FORMAT
        retries.append(Retry(require_format(stored, "" if sound else str(next(files)))))
    return retries


@dataclass(frozen=True)
class Retry:
    """Try a saved failure. Gives its violation, `None` if it is fixed, or why it cannot run."""

    stored: dict[str, Any]

    def __call__(self, subject: Subject) -> Violation | str | None:
        simulator, stored = subject.simulator, self.stored
        check = stored["invariantId"]
        try:
            if check not in CANONICAL and check not in simulator.local.ids:
                raise CannotRun("that rule is not checked any more.")
            scenario = codec.from_data(stored["scenario"])
            simulator.script(scenario)
        except (CannotRun, ImportError, AttributeError) as error:
            return f"A saved failure of {check} does not fit this ledger: {error}"

        def retry() -> Violation | None:
            search = Search(simulator, wanted=check)
            search.again(scenario, stored["foundBy"])
            failure = search.failures.get(check)
            return narrate(simulator, failure, pattern=stored["patternId"]) if failure else None

        found = simulator.run(retry)
        return found and replace(found, seed=stored["seed"], iteration=stored["iteration"])
