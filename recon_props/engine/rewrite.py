"""Compiles a source file with a scheduling point before each statement that others could see."""

from __future__ import annotations

import ast
import itertools
import warnings
from dataclasses import dataclass, field
from types import CodeType
from typing import TypeVar

from recon_props.engine import effects
from recon_props.engine.sites import DOORS, ENTRY, WRITES, Site

# Rewritten code finds these among the builtins. Two trailing underscores prevent name mangling.
LIVE, POINT, BETWEEN, LOOP = "__rp_live__", "__rp_point__", "__rp_between__", "__rp_loop__"

#: Every site so far. Rewritten code names one by its index.
SITES: list[Site] = []
_regions = itertools.count()
Node = TypeVar("Node", bound=ast.AST)


@dataclass(frozen=True)
class Rewritten:
    code: CodeType
    #: Every identifier in the file, to tell what its code could possibly use.
    words: frozenset[str]


def rewrite(source: bytes, path: str) -> Rewritten:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # importing the file has already shown them
        tree = ast.parse(source, path)
        functions, lambdas, calls, words = [], [], [], set[str]()
        for node in ast.walk(tree):
            if isinstance(node, effects.Function):
                functions.append(node)
            elif isinstance(node, ast.Lambda) and effects.is_more_than_a_key(node):
                lambdas.append(node)
            elif isinstance(node, ast.Call) and effects.changes_what_it_reads(node):
                calls.append(node)
            elif isinstance(node, ast.Name):
                words.add(node.id)
            elif isinstance(node, ast.Attribute):
                words.add(node.attr)
            elif isinstance(node, ast.alias):
                words.update(node.name.split("."))
            elif isinstance(node, ast.ImportFrom) and node.module:
                words.update(node.module.split("."))
        for function in functions:  # outer ones first, while the inner ones are still as written
            _Function(path, effects.private_names(function)).rewrite(function)
        for call in calls:
            _part_from_arguments(call, Site(path, call.lineno, "write", stores=True))
        for each in lambdas:  # its caller may be C, as a defaultdict is, which has no points
            each.body = _after_point(each.body, Site(path, each.body.lineno))
        return Rewritten(compile(tree, path, "exec", dont_inherit=True), frozenset(words))


@dataclass
class _Function:
    path: str
    private: set[str]
    region: int = field(default_factory=lambda: next(_regions))
    #: Could the next point be the first of its region that a client meets?
    entering: bool = True
    first: bool = True

    def rewrite(self, function: effects.Function) -> None:
        docstring = function.body[: ast.get_docstring(function, clean=False) is not None]
        body = self.block(function.body[len(docstring) :])
        if body and any("cache" in ast.unparse(each) for each in function.decorator_list):
            # Others may run before the decorator stores the result.
            keep = _point(function, Site(self.path, function.lineno, "cache", stores=True))
            body = [_at(body[0], ast.Try(body, [], [], [keep]))]
        function.body = docstring + body

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        rewritten: list[ast.stmt] = []
        for statement in statements:
            site = self.site(statement)
            if site is not None:
                rewritten.append(_point(statement, site))
            self.inside(statement)
            rewritten.append(statement)
        return rewritten

    def site(self, statement: ast.stmt) -> Site | None:
        if effects.is_private(statement, self.private):
            return None
        if self.first and effects.is_unconditional(statement):
            DOORS.add((self.path, statement.lineno))
        site = Site(
            self.path,
            statement.lineno,
            region=ENTRY if self.entering else self.region,
            clean=WRITES if effects.may_write(statement, self.private) else self.region,
            stores=effects.stores(statement, self.private),
            loops=isinstance(statement, ast.While),
        )
        self.first = self.entering = False
        return site

    def inside(self, statement: ast.stmt) -> None:
        if isinstance(statement, effects.Function | ast.ClassDef):
            return
        if isinstance(statement, ast.AugAssign | ast.Assign):
            if effects.reads_then_writes(statement, self.private):
                write = Site(self.path, statement.lineno, "write", stores=True)
                statement.value = _between(statement.value, write)
            return
        hidden_code = (ast.With, ast.AsyncWith, ast.For, ast.AsyncFor, ast.While)
        own_region = isinstance(statement, hidden_code)
        entering = self.entering or own_region
        branches = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
        blocks = [(statement, name) for name in ("body", "orelse", "finalbody")]
        for owner, name in blocks + [(branch, "body") for branch in branches]:
            if statements := getattr(owner, name, None):
                outer = self.region
                self.region = next(_regions) if own_region else outer
                self.entering = entering
                setattr(owner, name, self.block(statements))
                self.region = outer
        self.entering = entering
        if effects.may_never_end(statement):
            assert isinstance(statement, ast.While | ast.For)
            test = Site(self.path, statement.lineno, loops=True)
            lap = ast.Expr(_call(LOOP, test))
            statement.body.insert(0, _at(statement, lap))
            if isinstance(statement, ast.While) and not isinstance(statement.test, ast.Constant):
                # The test reads shared state afresh, so others may run just before it.
                pause = _between(ast.Constant(True), test)
                both = ast.BoolOp(ast.And(), [_at(statement, pause), statement.test])
                statement.test = _at(statement.test, both)


def _part_from_arguments(call: ast.Call, site: Site) -> None:
    last = call.keywords[-1] if call.keywords else call.args[-1]
    if isinstance(last, ast.keyword | ast.Starred):
        last.value = _between(last.value, site)
    else:
        call.args[-1] = _between(last, site)


def _point(at: ast.stmt, site: Site) -> ast.stmt:
    return _at(at, ast.If(ast.Name(LIVE, ast.Load()), [ast.Expr(_call(POINT, site))], []))


def _after_point(value: ast.expr, site: Site) -> ast.expr:
    point = ast.BoolOp(ast.And(), [ast.Name(LIVE, ast.Load()), _call(POINT, site)])
    return _at(value, ast.BoolOp(ast.Or(), [point, value]))


def _between(value: ast.expr, site: Site) -> ast.expr:
    """`value`, with a point after it has been computed."""
    call = _call(BETWEEN, site)
    call.args.append(value)
    return _at(value, call) if hasattr(value, "lineno") else call


def _call(hook: str, site: Site) -> ast.Call:
    SITES.append(site)
    return ast.Call(ast.Name(hook, ast.Load()), [ast.Constant(len(SITES) - 1)], [])


def _at(original: ast.stmt | ast.expr, new: Node) -> Node:
    """Put `new` on the first line of `original`, so that coverage and pdb see no new lines."""
    for node in ast.walk(new):
        if isinstance(node, ast.stmt | ast.expr) and not hasattr(node, "lineno"):
            node.lineno = node.end_lineno = original.lineno
            node.col_offset = node.end_col_offset = original.col_offset
    return new
