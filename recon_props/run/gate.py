"""From settings to a verdict: the preconditions, the run, and its files."""

from __future__ import annotations

import contextlib
from dataclasses import replace
from pathlib import Path
from typing import Any

from recon_props.errors import CannotRun
from recon_props.files import write_whole
from recon_props.output import artifacts, page, report
from recon_props.output.artifacts import Filed
from recon_props.output.results import Run
from recon_props.project.root import read_project
from recon_props.project.settings import Settings, load_settings, require_financial
from recon_props.run.conductor import Conductor, Listener
from recon_props.run.lanes import DaskLanes, Lanes


def admit(start: Path, **flags: Any) -> Settings:
    """Remove the last report, so that a run that is refused leaves no stale PASS; then check."""
    try:
        files = read_project(start)
        output_dir = files.output_dir
    except CannotRun:
        for folder in (start, *start.parents):
            if (folder / ".vibeflow").is_dir():
                _remove_reports(folder / ".vibeflow")
                break
        raise
    _remove_reports(output_dir)
    require_financial(files)
    return load_settings(start, **flags)


def _remove_reports(output_dir: Path) -> None:
    for suffix in ("md", "html"):
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            report.report_path(output_dir, suffix).unlink()


def decide(
    settings: Settings, listener: Listener, workers: int | None = None, dask: str | None = None
) -> tuple[Run, list[Filed]]:
    lanes = DaskLanes(settings, workers, dask) if dask else Lanes(settings, workers)
    with contextlib.closing(lanes):
        run = Conductor(lanes, listener).run()
    run = replace(run, id=artifacts.new_run(settings))
    origin = None
    if run.violations:
        from recon_props.output.reproducer import Origin

        origin = Origin(run.overview.ledger, _command(settings), run.overview.check_imports)
    filed = artifacts.file_all(run.id, settings, run.violations, origin)
    write_whole(report.report_path(settings.output_dir, "html"), page.html(run, filed))
    write_whole(report.report_path(settings.output_dir, "md"), report.markdown(run, filed))
    return run, filed


def _command(settings: Settings) -> str:
    """The command that makes this run again, whatever the project's files then say."""
    usual = Settings(settings.root, settings.output_dir)
    words = ["recon-props run", f"--seed {settings.seed}"]
    for name in ("ledger", "iterations", "max_concurrency", "ring_size"):
        if (value := getattr(settings, name)) != getattr(usual, name):
            words.append(f"--{name.replace('_', '-')} {value}")
    return " ".join(words + [f"--pattern {pattern}" for pattern in settings.patterns])
