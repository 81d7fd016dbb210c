"""Writes a project's settings, adapter and pytest file. It overwrites nothing."""

from __future__ import annotations

import itertools
import os
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from recon_props.errors import CannotRun
from recon_props.files import read_text, write_whole
from recon_props.onboarding import templates
from recon_props.project.root import PYPROJECT, ProjectFiles, read_project
from recon_props.project.suggest import suggest

#: A project shows its stack in its first few hundred files, and near the top of each.
_MOST_FILES, _HEAD_BYTES = 500, 20_000
_NOT_THE_PROJECTS = frozenset({"node_modules", "site-packages", "build", "dist", "__pycache__"})
#: The first that matches wins: Django and SQLAlchemy projects often import sqlite3 too.
_SIGNS = {
    "django": rb"^\s*(?:from|import) django\b",
    "sqlalchemy": rb"^\s*(?:from|import) (?:sqlalchemy|sqlmodel|flask_sqlalchemy)\b",
    "asyncio": rb"^\s*async def ",
    "sqlite3": rb"^\s*(?:from|import) sqlite3\b",
}
_DJANGO_SETTINGS = re.compile(rb"""DJANGO_SETTINGS_MODULE["']\s*,\s*["']([\w.]+)""")


def initialise(start: Path, stack: str | None) -> Iterator[str]:
    """Gives a line for each thing that it did."""
    if stack is not None and (stack := stack.lower()) not in templates.STACKS:
        raise CannotRun(f"There is no stack {stack!r}. {suggest(stack, list(templates.STACKS))}")
    project = read_project(start)
    source = b"\n".join(map(_head, itertools.islice(_sources(project.root), _MOST_FILES)))
    if stack is None:
        found = (name for name, sign in _SIGNS.items() if re.search(sign, source, re.M))
        stack = next(found, "plain")
        others = ", ".join(name for name in templates.STACKS if name != stack)
        yield f"The stack looks like {stack}. For another, give --stack: {others}."
    named = _DJANGO_SETTINGS.search(source)
    files = {
        templates.ADAPTER: templates.adapter(stack, named[1].decode() if named else None),
        templates.TEST: templates.pytest_file(stack),
    }
    try:
        yield from _settings(project)
        for name, text in files.items():
            if os.path.lexists(project.root / name):
                yield f"kept     {name}"
            else:
                write_whole(project.root / name, text)
                yield f"wrote    {name}"
    except OSError as error:
        raise CannotRun(f"{error.filename} cannot be written: {error.strerror}.") from None
    yield f"\nNext: fill in {templates.ADAPTER}, then run: recon-props doctor"


def _sources(root: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(
            name
            for name in inner
            if not (name.startswith(".") or name in _NOT_THE_PROJECTS)
            if not os.path.exists(os.path.join(folder, name, "pyvenv.cfg"))
        )
        yield from (Path(folder, name) for name in sorted(names) if name.endswith(".py"))


def _head(path: Path) -> bytes:
    if not (path.is_file() and os.access(path, os.R_OK)):
        return b""
    with path.open("rb") as file:
        return file.read(_HEAD_BYTES)


def _settings(project: ProjectFiles) -> Iterator[str]:
    path = project.root / PYPROJECT
    if not path.exists():
        write_whole(path, templates.SETTINGS)
        yield f"wrote    {PYPROJECT}"
        return
    try:
        tomllib.loads(f"{read_text(path)}\n{templates.SETTINGS}")
    except tomllib.TOMLDecodeError:  # it has the table already
        yield f"kept     {PYPROJECT}"
        for line in templates.SETTINGS.splitlines()[1:]:
            if line.partition(" ")[0] not in project.table:
                yield f"         add under [tool.recon-props]: {line}"
        return
    held = path.read_bytes()
    gap = "\n" * (1 if held.endswith(b"\n") else 2) if held else ""
    # Appending keeps the file's mode, its links and every byte that it had.
    with path.open("a", encoding="utf-8", newline="\r\n" if b"\r\n" in held else "\n") as file:
        file.write(gap + templates.SETTINGS)
    yield f"extended {PYPROJECT}"
