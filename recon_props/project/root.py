"""Finds the project and reads its two settings files, with the standard library alone."""

import json
import re
import sys
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recon_props.errors import CannotRun
from recon_props.files import read_text

PYPROJECT = "pyproject.toml"
VIBEFLOW = "vibeflow.config.json"
_HEADER = re.compile(
    r"""^[ \t]*\[ *(?P<name>(?:tools? *\. *)?["']?recon[-_.]?props?["']?) *[.\]]""", re.I | re.M
)


@dataclass(frozen=True)
class ProjectFiles:
    """The settings as the files give them, not yet validated."""

    root: Path
    table: dict[str, Any]  # [tool.recon-props]
    vibeflow: dict[str, Any]

    @property
    def output_dir(self) -> Path:
        named = self.table.get("output-dir") or self.vibeflow.get("outputDir") or ".vibeflow"
        if not isinstance(named, str):
            raise CannotRun(f"The output folder is {named!r}. Give a path, in quotes.")
        return self.root / named


def read_project(start: Path | None = None) -> ProjectFiles:
    """The nearest folder, from `start` upwards, that has either file; else `start` itself."""
    start = start or Path.cwd()
    for folder in (start, *start.parents):
        if (folder / PYPROJECT).is_file() or (folder / VIBEFLOW).is_file():
            return ProjectFiles(folder, _table(folder / PYPROJECT), _vibeflow(folder / VIBEFLOW))
    return ProjectFiles(start, {}, {})


def make_importable(root: Path) -> None:
    """The project's root, and its `src` folder if it has one."""
    for folder in (root / "src", root):
        if folder.is_dir() and str(folder) not in sys.path:
            sys.path.insert(0, str(folder))


def _table(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        document = tomllib.loads(text := read_text(path))
    except (ValueError, RecursionError) as error:
        raise CannotRun(f"{PYPROJECT} is not valid TOML: {error}.") from None
    # Passing over a misspelt table would run the reference ledger in place of the user's.
    for header in _HEADER.finditer(text):
        if header["name"].replace('"', "").replace("'", "").replace(" ", "") != "tool.recon-props":
            line = text.count("\n", 0, header.start()) + 1
            raise CannotRun(f"{PYPROJECT}:{line}: write {header['name']} as tool.recon-props.")
    tools = document.get("tool", {})
    table = tools.get("recon-props", {}) if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        raise CannotRun(f"{PYPROJECT}: write the settings as a table, under [tool.recon-props].")
    return table


def _vibeflow(path: Path) -> dict[str, Any]:
    if not path.is_file():
        return {}
    try:
        config = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise CannotRun(f"{VIBEFLOW}:{error.lineno}: this is not JSON: {error.msg}.") from None
    except (ValueError, RecursionError) as error:
        raise CannotRun(f"{VIBEFLOW} cannot be read as JSON: {error}.") from None
    if not isinstance(config, dict):
        raise CannotRun(f'{VIBEFLOW}:1: write one JSON object, such as {{"domain": "financial"}}.')
    return config
