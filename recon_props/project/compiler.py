"""Compiles a `Check`, giving every part a type so that nothing but plain data can be reached."""

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any, NoReturn

from recon_props.project.suggest import suggest

MAX_CHARACTERS = 1000

_FIELDS = {
    "account": {"id": "text", "type": "text", "currency": "text", "balance": "number"},
    "entry": {"key": "text", "legs": "list of leg", "recorded_at": "time"},
    "leg": {"account": "text", "side": "text", "amount": "number", "signed": "number"},
}
_LIST = "list of "
_INPUTS = {"accounts": "list of account", "entries": "list of entry"}
_ORDERED = ("number", "text", "time")
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Mod, ast.Pow)
_INFINITY = Decimal("Infinity")
#: Every number is a Decimal of bounded precision, so that none can grow to fill memory.
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "all": all,
    "any": any,
    "abs": abs,
    "len": lambda items: Decimal(len(items)),
    "sum": lambda items: sum(items, Decimal(0)),
    "min": min,
    "max": max,
}
#: With no entries yet, `max(...) <= 100` holds, as `all` of nothing does.
_OF_NOTHING = {"min": _INFINITY, "max": -_INFINITY}
#: Names that no Check can spell.
_SPEND, _EXACT = "<spend>", "<exact>"

_Scope = dict[str, str]
_Typed = tuple[ast.expr, str]
Spend = Callable[[Iterable[Any]], Iterable[Any]]


@dataclass(frozen=True)
class Compiled:
    """`run(accounts, entries, spend)` passes each collection that it walks through `spend`."""

    run: Callable[[Any, Any, Spend], bool]
    uses_entries: bool
    selects: dict[str, set[str]]  # for a field such as `type`, the texts that it is matched with


@cache
def compile_check(source: str) -> Compiled:
    """Raises ValueError with what is wrong and what to write."""
    if len(source) > MAX_CHARACTERS:
        raise ValueError(f"it is over {MAX_CHARACTERS:,} characters. Use a @check function")
    compiler = _Compiler(f"({source}\n)")
    try:
        tree = ast.parse(compiler.source, mode="eval").body
        body, kind = compiler.typed(tree, _INPUTS)
    except SyntaxError as error:
        raise ValueError(f"it is not one Python expression in backticks ({error.msg})") from None
    except (RecursionError, MemoryError):
        raise ValueError("it is nested too deeply. Use a @check function") from None
    if kind != "truth":
        raise ValueError(f"it gives a {kind}, not true or false. Compare it, or wrap it in all()")
    parameters = ast.arguments(
        [], [ast.arg(name) for name in (*_INPUTS, _SPEND)], None, [], [], None, []
    )
    function = ast.fix_missing_locations(ast.Expression(ast.Lambda(parameters, body)))
    names = {"__builtins__": {}, _EXACT: _exact, **_FUNCTIONS, **compiler.numbers}
    run = eval(compile(function, "<check>", "eval"), names)
    return Compiled(run, compiler.uses_entries, compiler.selects)


def _exact(value: object) -> Decimal:
    """A ledger that gives floats breaks the precision invariant; it must not break this too."""
    return value if isinstance(value, Decimal) else Decimal(str(value))


def _call(name: str, argument: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(name, ast.Load()), [argument], [])


class _Compiler:
    """Builds a new tree from the parts that it knows, so nothing else of the user's is run."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.numbers: dict[str, Decimal] = {}
        self.selects: dict[str, set[str]] = {}
        self.uses_entries = False

    def typed(self, node: ast.expr, scope: _Scope) -> _Typed:
        match node:
            case ast.Constant(value=bool()):
                return node, "truth"
            case ast.Constant(value=str()):
                return node, "text"
            case ast.Constant(value=None):
                return node, "time"  # the only value that can be missing
            case ast.Constant(value=int() as whole):
                return self._number(Decimal(whole)), "number"
            case ast.Constant(value=float()):
                return self._number(Decimal(self._text(node))), "number"
            case ast.Name(id=name):
                if name not in scope:
                    self._refuse(node, f"is unknown. {suggest(name, scope)}")
                self.uses_entries |= name == "entries"
                return node, scope[name]
            case ast.Attribute():
                return self._attribute(node, scope)
            case ast.BinOp(left, op, right) if isinstance(op, _ARITHMETIC):
                left, right = (self._as("number", each, scope) for each in (left, right))
                return ast.BinOp(left, op, right), "number"
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                return ast.UnaryOp(sign, self._as("number", operand, scope)), "number"
            case ast.UnaryOp(ast.Not(), operand):
                return ast.UnaryOp(ast.Not(), self._condition(operand, scope)), "truth"
            case ast.BoolOp(join, values):
                return ast.BoolOp(join, [self._condition(v, scope) for v in values]), "truth"
            case ast.IfExp(test, body, orelse):
                body, kind = self.typed(body, scope)
                orelse = self._as(kind, orelse, scope)
                return ast.IfExp(self._condition(test, scope), body, orelse), kind
            case ast.Compare():
                return self._compare(node, scope), "truth"
            case ast.Tuple(items) | ast.List(items) | ast.Set(items) if items:
                first, kind = self._item(items[0], scope)
                values = [first, *(self._as(kind, item, scope) for item in items[1:])]
                return ast.Tuple(values, ast.Load()), _LIST + kind
            case ast.GeneratorExp() | ast.ListComp() | ast.SetComp():
                return self._comprehension(node, scope)
            case ast.Call(ast.Name(id=name), [_, *_] as arguments, keywords) if name in _FUNCTIONS:
                return self._function(node, name, arguments, keywords, scope)
        self._refuse(
            node,
            "is not allowed. Use comparisons, arithmetic, comprehensions, plain numbers (they "
            f"are exact) and {', '.join(_FUNCTIONS)}, or write a @check function",
        )

    def _text(self, node: ast.expr) -> str:
        return ast.get_source_segment(self.source, node) or ""

    def _refuse(self, node: ast.expr, why: str) -> NoReturn:
        raise ValueError(f"`{' '.join(self._text(node).split())}` {why}")

    def _number(self, value: Decimal) -> ast.expr:
        self.numbers[name := f"<{len(self.numbers)}>"] = value
        return ast.Name(name, ast.Load())

    def _as(self, wanted: str, node: ast.expr, scope: _Scope) -> ast.expr:
        built, kind = self.typed(node, scope)
        if kind != wanted:
            self._refuse(node, f"is of the kind {kind}. Give the kind {wanted} here")
        return built

    def _condition(self, node: ast.expr, scope: _Scope) -> ast.expr:
        built, kind = self.typed(node, scope)
        if kind.startswith(_LIST):
            built = _call(_SPEND, built)  # a generator is true even when it is empty
        return built if kind == "truth" else ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), built))

    def _item(self, node: ast.expr, scope: _Scope) -> _Typed:
        built, kind = self.typed(node, scope)
        if kind.startswith(_LIST):
            self._refuse(node, "is a list where one value is needed. Use all(), sum() or len()")
        return built, kind

    def _items(self, node: ast.expr, scope: _Scope) -> _Typed:
        built, kind = self.typed(node, scope)
        if not kind.startswith(_LIST):
            self._refuse(node, f"is of the kind {kind}. Give a list here")
        return _call(_SPEND, built), kind.removeprefix(_LIST)

    def _attribute(self, node: ast.Attribute, scope: _Scope) -> _Typed:
        owner, kind = self.typed(node.value, scope)
        if kind not in _FIELDS:
            self._refuse(node, "is not allowed. Only an account, an entry and a leg have fields")
        if node.attr not in _FIELDS[kind]:
            self._refuse(node, f"is no field of any {kind}. {suggest(node.attr, _FIELDS[kind])}")
        built, kind = ast.Attribute(owner, node.attr, ast.Load()), _FIELDS[kind][node.attr]
        return (_call(_EXACT, built) if kind == "number" else built), kind

    def _compare(self, node: ast.Compare, scope: _Scope) -> ast.expr:
        left, kind = self._item(node.left, scope)
        rights = []
        for op, right in zip(node.ops, node.comparators, strict=True):
            built, other = self.typed(right, scope)
            if isinstance(op, ast.In | ast.NotIn) and other != "text":
                if not other.startswith(_LIST) or node.ops[1:]:
                    self._refuse(node, "is not allowed. Write `VALUE in LIST`")
                built, other = _call(_SPEND, built), other.removeprefix(_LIST)
            if other != kind:
                self._refuse(node, f"compares {kind} with {other}. Compare like with like")
            by_order = isinstance(op, ast.Lt | ast.LtE | ast.Gt | ast.GtE)
            by_identity = isinstance(op, ast.Is | ast.IsNot)
            if (by_order and kind not in _ORDERED) or (by_identity and kind in ("number", "text")):
                self._refuse(node, f"cannot compare the kind {kind} so. Use == or !=")
            rights.append(built)
        self._note_selection(node)
        return ast.Compare(left, node.ops, rights)

    def _note_selection(self, node: ast.Compare) -> None:
        sides = [node.left, *node.comparators]
        values = [value for side in sides for value in getattr(side, "elts", [side])]
        texts = {str(value.value) for value in values if isinstance(value, ast.Constant)}
        for side in sides:
            if isinstance(side, ast.Attribute) and texts:
                self.selects.setdefault(side.attr, set()).update(texts)

    def _comprehension(
        self, node: ast.GeneratorExp | ast.ListComp | ast.SetComp, scope: _Scope
    ) -> _Typed:
        loops = []
        for loop in node.generators:
            target = loop.target
            if loop.is_async or not isinstance(target, ast.Name):
                self._refuse(target, "is not allowed. Write `for NAME in ...`")
            if target.id in (*_FUNCTIONS, *scope) and target.id != "_":
                self._refuse(target, "is already in use. Give this loop another name")
            items, kind = self._items(loop.iter, scope)
            scope = {**scope, target.id: kind}
            conditions = [self._condition(each, scope) for each in loop.ifs]
            loops.append(ast.comprehension(target, items, conditions, 0))
        item, kind = self._item(node.elt, scope)
        if isinstance(node, ast.SetComp) and kind in _FIELDS:
            self._refuse(node.elt, "cannot be in a set. Use one of its fields")
        return type(node)(item, loops), _LIST + kind

    def _function(
        self,
        node: ast.expr,
        name: str,
        arguments: list[ast.expr],
        keywords: list[ast.keyword],
        scope: _Scope,
    ) -> _Typed:
        extreme = name in _OF_NOTHING
        if any(k.arg != "default" or not extreme for k in keywords) or (
            arguments[1:] and not extreme
        ):
            self._refuse(node, f"is not allowed. Give {name}() one argument")
        if name == "abs":
            return _call(name, self._as("number", arguments[0], scope)), "number"
        argument = ast.Tuple(arguments, ast.Load()) if arguments[1:] else arguments[0]
        items, kind = self._items(argument, scope)
        if (name == "sum" and kind not in ("number", "truth")) or (
            extreme and kind not in _ORDERED
        ):
            self._refuse(node, f"is over the kind {kind}. Give {name}() numbers")
        call = _call(name, items)
        if keywords:
            call.keywords = [ast.keyword("default", self._as(kind, keywords[0].value, scope))]
        elif extreme and kind == "number":
            call.keywords = [ast.keyword("default", self._number(_OF_NOTHING[name]))]
        return call, kind if extreme else "truth" if name in ("all", "any") else "number"
