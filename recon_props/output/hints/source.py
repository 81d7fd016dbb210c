"""The statement on a line of the user's source, and what its syntax says."""

from __future__ import annotations

import ast
import linecache
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache

from recon_props.engine import effects
from recon_props.engine.sites import Site
from recon_props.output.results import Line


@dataclass(frozen=True, eq=False)
class Code:
    node: ast.stmt
    line: Line
    #: The innermost `except` that it stands in, and the test of the innermost `if`.
    handler: ast.ExceptHandler | None = None
    guard: Line | None = None

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return [node for part in effects.header(self.node) for node in ast.walk(part)]

    @cached_property
    def calls(self) -> set[str]:
        """The last name of each function that it calls."""
        return {called(node) for node in self.nodes if isinstance(node, ast.Call)}

    @property
    def discards(self) -> str | None:
        """The function whose result this statement throws away."""
        value = self.node.value if isinstance(self.node, ast.Expr) else None
        value = value.value if isinstance(value, ast.Await) else value
        return called(value) if isinstance(value, ast.Call) else None

    @property
    def swallows(self) -> bool:
        """Is it in an `except` that raises nothing?"""
        return self.handler is not None and not _raises(self.handler)

    @property
    def refuses(self) -> bool:
        """Is it an `if` that can raise?"""
        return isinstance(self.node, ast.If) and _raises(self.node)

    @property
    def handler_line(self) -> Line:
        return line_at(self.line.path, self.handler.lineno) if self.handler else self.line


def _raises(node: ast.AST) -> bool:
    return any(isinstance(inner, ast.Raise) for inner in ast.walk(node))


def called(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", None) or getattr(call.func, "id", ""))


def line_of(site: Site) -> Line:
    return Line(site.path, site.line, site.where, site.source, site.detail if site.path else "")


def line_at(path: str, number: int) -> Line:
    return line_of(Site(path, number))


def code_in(path: str) -> dict[int, Code]:
    """Each line of the file, with the statement that it is part of."""
    return _parsed(path, "".join(linecache.getlines(path)))


@lru_cache(maxsize=256)
def _parsed(path: str, text: str) -> dict[int, Code]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except SyntaxError:  # it was edited after it was imported
        return {}
    lines = {}
    for code in _statements(tree, path, None, None):
        ends = [getattr(node, "end_lineno", None) or 0 for node in code.nodes]
        for number in range(code.line.number, max([code.line.number, *ends]) + 1):
            lines[number] = code
    return lines


def _statements(
    parent: ast.AST, path: str, handler: ast.ExceptHandler | None, guard: Line | None
) -> Iterator[Code]:
    for node in ast.iter_child_nodes(parent):
        if isinstance(node, ast.ExceptHandler):
            yield from _statements(node, path, node, None)
        elif isinstance(node, ast.match_case):
            yield from _statements(node, path, handler, guard)
        elif isinstance(node, effects.Function | ast.ClassDef):
            yield from _statements(node, path, None, None)
        elif isinstance(node, ast.stmt):
            line = line_at(path, node.lineno)
            yield Code(node, line, handler, guard)
            yield from _statements(node, path, handler, line if isinstance(node, ast.If) else guard)
