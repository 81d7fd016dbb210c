"""The pytest plugin. It imports none of the simulator, and changes nothing until that is used."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from recon_props.testing import host

_MARKS = (b"# @generated-by vibeflow:reconciliation-simulator", b"from recon_props import suite")
_before = pytest.StashKey[Any]()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("recon-props")
    group.addoption("--recon-seed", type=int, help="seed for recon-props suites and machines")
    group.addoption("--recon-iterations", type=int, help="examples for each recon-props pattern")


def pytest_configure(config: pytest.Config) -> None:
    config.stash[_before], host.config = host.config, config


def pytest_unconfigure(config: pytest.Config) -> None:
    host.config = config.stash.get(_before, None)


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector: pytest.Collector) -> Generator[None, Any, Any]:
    """A reproducer or a suite imports its adapter from the project's root, wherever it lies."""
    if not isinstance(collector, pytest.Module) or not _is_ours(collector.path):
        return (yield)
    from recon_props.project.root import make_importable, read_project

    for start in (Path.cwd(), collector.path.parent):
        make_importable(read_project(start).root)
    with host.hosted():  # importing an adapter may migrate its sandbox
        return (yield)


def _is_ours(path: Path) -> bool:
    with contextlib.suppress(OSError), path.open("rb") as file:
        head = file.read(4096)
        return any(mark in head for mark in _MARKS)
    return False


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
    report = yield
    if call.excinfo is not None and "recon_props.testing.library" in sys.modules:
        # On the report, it reaches the summary from an xdist worker too.
        if written := getattr(call.excinfo.value, "__dict__", {}).get("reproducers"):
            report.recon_props_reproducers = written
    return report


def pytest_terminal_summary(terminalreporter: Any) -> None:
    reports = terminalreporter.stats.get("failed", ())
    if written := [path for r in reports for path in getattr(r, "recon_props_reproducers", ())]:
        terminalreporter.section("recon-props reproducers")
        for path in sorted(written):
            terminalreporter.write_line(path)
