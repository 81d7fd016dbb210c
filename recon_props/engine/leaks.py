"""Names the module-level or class-level container in which state outlives its owner."""

from __future__ import annotations

import ast
import contextlib
import sys
from collections import deque
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import FunctionType
from typing import Any

from recon_props.engine.sites import short_path

_CONTAINERS = (dict, list, set, deque)

#: (file, the name under which it is defined there) -> how many items it holds
Sizes = dict[tuple[str, str], int]


def sizes(modules: Mapping[str, str]) -> Sizes:
    """`modules` gives each one's path, by name."""
    return {
        (path, name): size
        for module, path in modules.items()
        if module in sys.modules
        for name, size in _held(vars(sys.modules[module]), module)
    }


def _held(namespace: Mapping[str, Any], module: str) -> Iterator[tuple[str, int]]:
    for name, value in list(namespace.items()):
        kind = type(value)
        if kind is FunctionType and value.__module__ == module:
            yield name, sum(map(_size, value.__defaults__ or ()))
        elif name.startswith("__"):
            continue
        elif issubclass(kind, type):
            if value.__module__ == module and value.__qualname__.endswith(name):
                yield from _held(vars(value), module)
        elif issubclass(kind, _CONTAINERS):
            yield name, _size(value)
        elif kind.__dictoffset__ and kind.__module__ != "builtins":
            with contextlib.suppress(AttributeError):
                yield name, sum(map(_size, object.__getattribute__(value, "__dict__").values()))


def _size(value: Any) -> int:
    return len(value) if issubclass(type(value), _CONTAINERS) else 0


def culprit(before: Sizes, after: Sizes) -> tuple[str, str] | None:
    """`file:line` and the name of the container that grew most."""
    grown = sorted(after, key=lambda place: before.get(place, 0) - after[place])
    for path, name in grown:
        if after[path, name] <= before.get((path, name), 0):
            break
        for node in ast.walk(ast.parse(Path(path).read_bytes())):
            assigned = isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)
            if getattr(node, "id" if assigned else "name", None) == name:
                if isinstance(node, ast.Name | ast.FunctionDef):
                    return f"{short_path(path)}:{node.lineno}", name
    return None
