"""What a statement can do to shared state, judged from its syntax alone."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Set

Function = ast.FunctionDef | ast.AsyncFunctionDef

_ARITHMETIC = (
    *(ast.Constant, ast.Tuple, ast.List, ast.BinOp, ast.UnaryOp, ast.Compare, ast.expr_context),
    *(ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.USub),
    *(ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.Is, ast.IsNot),
    *(ast.Assign, ast.Return, ast.Expr, ast.Pass, ast.Break, ast.Continue),
    *(ast.Global, ast.Nonlocal),
)
_MAY_WRITE = (
    *(ast.Call, ast.AugAssign, ast.Delete, ast.Import, ast.ImportFrom, ast.withitem),
    *(ast.Await, ast.Yield, ast.YieldFrom, ast.comprehension, ast.Starred),
)
_CONTAINER_CHANGES = frozenset(
    "add append appendleft clear discard extend insert move_to_end pop popitem popleft remove "
    "setdefault sort update".split()
)
_SIGNALS = frozenset("acquire notify notify_all put put_nowait release set submit wait".split())


def header(statement: ast.stmt) -> list[ast.AST]:
    """The parts of a statement that run before any statement nested in it."""
    match statement:
        case ast.If(test=part) | ast.While(test=part) | ast.Match(subject=part):
            return [part]
        case ast.For() | ast.AsyncFor():
            return [statement.iter, statement.target]
        case ast.With() | ast.AsyncWith():
            return list(statement.items)
        case ast.Try() | ast.TryStar() | ast.FunctionDef() | ast.AsyncFunctionDef():
            return []
        case ast.ClassDef() | ast.AnnAssign(value=None):
            return []
        case ast.AnnAssign(value=ast.expr() as value):
            return [statement.target, value]
    return [statement]


def _nodes(statement: ast.stmt) -> Iterator[ast.AST]:
    for part in header(statement):
        yield from ast.walk(part)


def private_names(function: Function) -> set[str]:
    """The variables of `function` that no other thread can see."""
    arguments = {node.arg for node in ast.walk(function.args) if isinstance(node, ast.arg)}
    bound, shared = set(arguments), set[str]()
    for node in ast.walk(function):
        if isinstance(node, ast.Global | ast.Nonlocal):
            shared.update(node.names)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            bound.add(node.id)
        elif node is not function and isinstance(node, Function):
            shared.update(inner.id for inner in ast.walk(node) if isinstance(inner, ast.Name))
    return bound - shared


def is_private(statement: ast.stmt, private: Set[str]) -> bool:
    """Is it mere arithmetic on private variables, which no other thread could tell apart?"""
    if isinstance(statement, ast.For | ast.AsyncFor | ast.Match):
        return False
    if isinstance(statement, ast.Return) and not isinstance(statement.value, ast.Constant | None):
        return False  # the caller, perhaps a cache, may store the value with no point of its own
    if isinstance(statement, ast.If | ast.While) and isinstance(statement.test, ast.Name):
        return False  # the truth of a shared container, under a private name
    return all(
        node.id in private if isinstance(node, ast.Name) else isinstance(node, _ARITHMETIC)
        for node in _nodes(statement)
    )


def is_shared_target(node: ast.AST, private: Set[str]) -> bool:
    if isinstance(node, ast.Name):
        return not isinstance(node.ctx, ast.Load) and node.id not in private
    return isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load)


def reads_then_writes(statement: ast.stmt, private: Set[str]) -> bool:
    """Is it `x.y += z`, or the same spelt out, as in `x.y = x.y + z` or `x.y = f(x)`?"""
    if isinstance(statement, ast.AugAssign):
        return is_shared_target(statement.target, private)
    if not isinstance(statement, ast.Assign):
        return False
    parts = (node for target in statement.targets for node in ast.walk(target))
    written = {_holder(node) for node in parts if is_shared_target(node, private)}
    read = {_holder(node) for node in ast.walk(statement.value)}
    return bool(written) and (bool(written & read - {None}) or "()" in read)


def changes_what_it_reads(call: ast.Call) -> bool:
    """Is it like `x.update({k: x[k] + z})` or `setattr(x, "y", x.y + z)`?"""
    match call:
        case ast.Call(func=ast.Attribute(attr=name, value=owner)) if name in _CONTAINER_CHANGES:
            given = call.args
        case ast.Call(func=ast.Name(id="setattr"), args=[owner, _, *given]):
            pass
        case _:
            return False
    read = {_holder(node) for part in (*given, *call.keywords) for node in ast.walk(part)}
    return _holder(owner) in read - {None, "()"}


def is_more_than_a_key(function: ast.Lambda) -> bool:
    """A lambda that only picks from its arguments, as a sort key does, needs no point."""
    takes = any(isinstance(node, ast.arg) for node in ast.walk(function.args))
    return not takes or any(isinstance(node, ast.Call) for node in ast.walk(function.body))


def _holder(node: ast.AST) -> str | None:
    """The name under which a value is kept: `y` for `x.y` and for `x.y[k]`; `()` for a call."""
    if isinstance(node, ast.Subscript):
        return _holder(node.value)
    if isinstance(node, ast.Call):
        return "()"
    return getattr(node, "attr", None) or getattr(node, "id", None)


def may_write(statement: ast.stmt, private: Set[str]) -> bool:
    return any(
        isinstance(node, _MAY_WRITE) or is_shared_target(node, private)
        for node in _nodes(statement)
    )


def stores(statement: ast.stmt, private: Set[str]) -> bool:
    """Does it plainly change shared state?"""
    for node in _nodes(statement):
        match node:
            case ast.Call(func=ast.Attribute(attr=name, value=owner)):
                own = isinstance(owner, ast.Name) and owner.id in private
                takes = name == "get" and not node.args  # from a queue, not from a mapping
                if takes or name in _SIGNALS or (name in _CONTAINER_CHANGES and not own):
                    return True
            case _ if is_shared_target(node, private):
                return True
    return False


def is_unconditional(statement: ast.stmt) -> bool:
    """Does all of its header run, whatever the state?"""
    choices = (ast.BoolOp, ast.IfExp, ast.comprehension, ast.Lambda)
    return not any(isinstance(node, choices) for node in _nodes(statement))


def may_never_end(statement: ast.stmt) -> bool:
    match statement:
        case ast.For(iter=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name in {"count", "cycle", "iter", "repeat"}
    return isinstance(statement, ast.While)
