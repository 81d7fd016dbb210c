"""What a run says as it goes. A terminal gets a progress bar and colour; a pipe gets plain text."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from typing import Any, TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.text import Text

from recon_props.output.artifacts import Filed, shown
from recon_props.output.report import headline, report_path
from recon_props.output.results import NO_LEDGER, NONDETERMINISM, PASS, Overview, Run, Violation
from recon_props.output.story import printable, tell

#: A log gets a line of progress this often, since some CI services end a job that says nothing.
QUIET_SECONDS = 30


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        terminal = stream.isatty()
        self._console = Console(
            file=stream, force_terminal=terminal, color_system="auto" if terminal else None
        )
        self._progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TimeElapsedColumn(),
            console=self._console,
            transient=True,
            disable=not terminal,
        )
        self._task = self._progress.add_task("importing the ledger", total=None)
        self._lock = threading.Lock()
        self._spoke = time.monotonic()

    def __enter__(self) -> Terminal:
        self._progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._progress.disable:
            self._progress.stop()

    def say(self, text: str = "", style: str = "") -> None:
        with self._lock:
            self._console.print(Text(text, style), soft_wrap=True)
            self._spoke = time.monotonic()

    def began(self, overview: Overview, shards: int) -> None:
        count = len(overview.patterns)
        self.say(f"Testing {overview.ledger} under {count} pattern{'s' * (count != 1)}")
        if overview.is_reference:
            self.say(NO_LEDGER, "yellow")
        self._progress.update(self._task, total=shards, description="searching")

    def advanced(self, pattern: str) -> None:
        self._progress.update(self._task, advance=1, description=pattern)
        if self._progress.disable and time.monotonic() - self._spoke >= QUIET_SECONDS:
            self.say(f"  {self._progress.tasks[0].percentage:.0f}% searched")

    def found(self, failure: Any) -> None:
        self.say(printable(f"Found {failure.check} under {failure.pattern}; shrinking"), "red")

    def shrunk(self, violation: Violation) -> None:
        title, _, story = tell(violation).partition("\n")
        with self._lock:
            told = Text.assemble("\n", (printable(title), "bold red"), "\n", story, "\n")
            self._console.print(told, soft_wrap=True)

    def verdict(self, run: Run) -> None:
        if run.divergence:
            self.say(NONDETERMINISM, "bold red")
            self.say(f"  First difference: {printable(run.divergence)}\n")
        if run.rules_not_checked:
            self.say("Rules not checked:", "yellow")
            self.say("".join(f"  {printable(rule)}\n" for rule in run.rules_not_checked))
        colour = "bold green" if run.verdict == PASS else "bold red"
        self.say(f"{run.verdict}: {headline(run)}", colour)
        for check, why in run.not_applicable.items():
            self.say(f"  {check}: not applicable, as {why}")

    def ended(self, run: Run, filed: Sequence[Filed]) -> None:
        settings = run.settings
        self.verdict(run)
        for each in filed:
            self.say(f"  reproducer  {each.test}")
        for label, suffix in [("report", "md"), *([("timeline", "html")] if filed else [])]:
            path = report_path(settings.output_dir, suffix)
            self.say(f"  {label:<10}  {shown(path, settings.root)}")
