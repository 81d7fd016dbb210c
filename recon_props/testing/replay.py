"""Finds what `recon-props replay` was asked for, and runs it again."""

from __future__ import annotations

import inspect
import re
import runpy
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from recon_props.errors import CannotRun
from recon_props.ledger import codec
from recon_props.ledger.adapter import broke
from recon_props.output import artifacts
from recon_props.output.hints.tracer import Listener
from recon_props.output.hints.trail import Trail
from recon_props.output.results import Violation
from recon_props.output.story import tell
from recon_props.project.root import make_importable
from recon_props.project.settings import Settings
from recon_props.run.story import AUDIENCE
from recon_props.run.subject import Subject, imported
from recon_props.testing.library import LedgerViolation, find_again


def replay_all(
    settings: Settings, what: str | None, ledger: str | None
) -> Iterator[tuple[str, Violation | None]]:
    make_importable(settings.root)
    if what is not None and what.endswith(".py"):
        if ledger is not None:
            raise CannotRun(
                "A reproducer names its own adapter. With --ledger, give a violation id."
            )
        yield from _reproducer(Path(what))
        return
    for path in _snapshots(settings, what):
        stored = artifacts.read_snapshot(path)
        checks = [imported(stored["check"], "the check")] if stored["check"] else None
        subject = Subject(imported(ledger or stored["ledger"], "ledger"), settings, checks)
        scenario, check = codec.from_data(stored["scenario"]), stored["invariantId"]
        violation = find_again(subject, scenario, check, stored["foundBy"])
        yield check, violation and replace(violation, pattern=stored["patternId"])


@contextmanager
def debugging() -> Iterator[None]:
    """Tell each violation that is found in this block, and play it again under pdb."""
    from recon_props.output.debugger import Debugger, breaking_event

    was_quit = False

    def debug(violation: Violation, trail: Trail, play: Callable[[Listener], object]) -> None:
        nonlocal was_quit
        if was_quit:
            return
        print(f"{tell(violation)}\n")
        if (target := breaking_event(violation, trail)) is not None:
            debugger = Debugger(trail, target)
            play(debugger.meet)
            debugger.over, was_quit = True, debugger.was_quit
        if target is None or not debugger.stopped:
            print("The schedule did not come to that line again, so there is nowhere to stop.")

    AUDIENCE.append(debug)
    try:
        yield
    finally:
        AUDIENCE.remove(debug)


def _snapshots(settings: Settings, what: str | None) -> list[Path]:
    if what is not None and what.endswith(".json"):
        return [Path(what)]
    one = re.fullmatch(r"(.+)-v(\d+)", what or "")
    folder = artifacts.find_run(settings.output_dir, one[1] if one else what) / artifacts.SNAPSHOTS
    paths = sorted(folder.glob(f"{one[2] if one else '*'}.json"), key=lambda path: int(path.stem))
    if not paths:
        raise CannotRun(f"{what} names no violation. Their ids are in {artifacts.LOG}.")
    return paths


def _reproducer(path: Path) -> Iterator[tuple[str, Violation | None]]:
    if not path.is_file():
        raise CannotRun(f"There is no file {path}.")
    try:
        names = runpy.run_path(str(path))
    except Exception as error:
        raise broke(f"importing {path.name}", error, path.name, "Make it import.") from None
    tests = {
        name: test for name, test in names.items() if name.startswith("test") and callable(test)
    }
    if not tests or any(inspect.signature(test).parameters for test in tests.values()):
        raise CannotRun(f"{path} has no test that runs without fixtures. Run it with pytest.")
    for name, test in tests.items():
        try:
            test()
        except LedgerViolation as failure:
            yield name, failure.violations[0]
        else:
            yield name, None
