"""The settings of a run, from the project's files and the command's flags."""

import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from recon_props.errors import CannotRun
from recon_props.files import read_text
from recon_props.ledger.contract import MAX_CLIENTS
from recon_props.project.root import PYPROJECT, VIBEFLOW, ProjectFiles, read_project
from recon_props.project.suggest import suggest

#: At about 2 ms an example, this many take a working day for each pattern.
MAX_ITERATIONS = 10_000_000
MAX_SEED = 2**64 - 1


@dataclass(frozen=True)
class Settings:
    """What to run and how. Empty `patterns` means all of them."""

    root: Path
    output_dir: Path
    domain: str | None = None
    ledger: str | None = None
    seed: int = 1337
    iterations: int = 1000
    max_concurrency: int = 50
    ring_size: int | None = None
    patterns: tuple[str, ...] = ()
    machines: tuple[str, ...] = ()
    instrument: tuple[str, ...] = ()
    checks: tuple[str, ...] = ()


#: Gives the value to keep, or raises ValueError with what to write instead.
_Reader = Callable[[object], Any]


def _whole(low: int, high: int) -> _Reader:
    def read(value: object) -> int:
        if type(value) is not int or not low <= value <= high:
            raise ValueError(f"a whole number from {low} to {high:,}")
        return value

    return read


def _text(shape: str, wanted: str, tidy: Callable[[str], str] = str) -> _Reader:
    def read(value: object) -> str:
        if not isinstance(value, str | Path) or not re.fullmatch(shape, str(value).strip()):
            raise ValueError(wanted)
        return tidy(str(value).strip())

    return read


def _several(read_one: _Reader) -> _Reader:
    def read(value: object) -> tuple[str, ...]:
        values = value if isinstance(value, list | tuple) else [value]
        return tuple(dict.fromkeys(map(read_one, values)))

    return read


_DOTTED = r"[\w-]+(?:\.[\w-]+)*"
_MODULES = _several(_text(_DOTTED, 'a list of module names, such as ["bank.ledger"]'))
_READERS: dict[str, _Reader] = {
    "domain": _text(r".+", '"financial"', str.lower),
    "ledger": _text(f"{_DOTTED}:{_DOTTED}", 'module:name, such as "tests.ledger_adapter:Adapter"'),
    "seed": _whole(0, MAX_SEED),
    "iterations": _whole(0, MAX_ITERATIONS),
    "max-concurrency": _whole(2, MAX_CLIENTS),
    "ring-size": _whole(2, MAX_CLIENTS),
    "patterns": _several(_text(r"[\w.-]+", 'pattern ids, such as "DEAD-LEG"', str.upper)),
    "machines": _several(
        _text(f"{_DOTTED}(?::{_DOTTED})?", 'a list of names, such as ["tests.holds:Holds"]')
    ),
    "instrument": _MODULES,
    "checks": _MODULES,
    "output-dir": _text(r"[^\0\n]+", 'the path of a folder, such as ".vibeflow"'),
}
_VIBEFLOW_KEYS = {"domain": "domain", "outputDir": "output-dir"}
_SHADOW = "shadow"


def load_settings(start: Path | None = None, **flags: object) -> Settings:
    """The settings of the project at or above `start`. A flag that is not None beats a file."""
    files = read_project(start)
    values = _from_files(files)
    for name, value in flags.items():
        key = name.replace("_", "-")
        if key not in _READERS or key == "domain":
            raise TypeError(f"load_settings() takes no flag {name!r}")
        if value is None:
            continue
        try:
            values[key] = _READERS[key](value)
        except ValueError as wanted:
            flag = "pattern" if key == "patterns" else key
            raise CannotRun(f"--{flag} is {value!r}. Give {wanted}.") from None
    output_dir = files.root / values.pop("output-dir", files.output_dir.absolute())
    return Settings(files.root, output_dir, **{k.replace("-", "_"): v for k, v in values.items()})


def require_financial(files: ProjectFiles) -> None:
    """The domain precondition: one file says `financial`, and neither says anything else."""
    said = {PYPROJECT: files.table.get("domain"), VIBEFLOW: files.vibeflow.get("domain")}
    for file, domain in said.items():
        if domain is not None and str(domain).strip().lower() != "financial":
            raise CannotRun(
                f"{_where(files, file, 'domain')}: the domain is {domain!r}, and recon-props runs "
                'only on a financial project. If this one keeps money, set it to "financial".'
            )
    if all(domain is None for domain in said.values()):
        raise CannotRun(
            f"The project at {files.root} declares no domain, and recon-props runs only on a "
            f'financial one. Add this to {PYPROJECT}:\n\n[tool.recon-props]\ndomain = "financial"'
        )


def _from_files(files: ProjectFiles) -> dict[str, Any]:
    given = [
        (VIBEFLOW, name, key, files.vibeflow[name])
        for name, key in _VIBEFLOW_KEYS.items()
        if files.vibeflow.get(name) not in (None, "")
    ]
    given += [(PYPROJECT, key, key, value) for key, value in files.table.items() if key != _SHADOW]
    values = {}
    for file, name, key, value in given:
        if key not in _READERS:
            raise CannotRun(
                f"{_where(files, file, name)}: [tool.recon-props] has no setting {name!r}. "
                + suggest(name, [*_READERS, _SHADOW])
            )
        try:
            values[key] = _READERS[key](value)
        except ValueError as wanted:
            where = _where(files, file, name)
            raise CannotRun(f"{where}: {name} is {value!r}. Give {wanted}.") from None
    return values


def _where(files: ProjectFiles, file: str, key: str) -> str:
    """`file:line` of one of our keys.

    Neither parser gives lines, and other tools' tables use the same words. So each use of the
    word is tagged with its line, and the parser says which of them is ours.
    """
    word = re.compile(rf"(?<![\w-]){re.escape(key)}(?![\w-])")
    lines = enumerate(read_text(files.root / file).split("\n"), 1)
    tagged = "\n".join(word.sub(rf"\g<0>--{number}", line) for number, line in lines)
    try:
        ours = (
            json.loads(tagged) if file == VIBEFLOW else tomllib.loads(tagged)["tool"]["recon-props"]
        )
    except (ValueError, KeyError):
        return file
    found = (name.removeprefix(f"{key}--") for name in ours if name.startswith(f"{key}--"))
    return ":".join([file, *found][:2])
