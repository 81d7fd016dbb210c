"""Writes a violation as a pytest file: a syntax tree from libcst, formatted by black."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import black
import libcst as cst

from recon_props.checks.check import EXACTLY_ONCE, INVARIANTS
from recon_props.ledger.scenario import LEG_FAULTS
from recon_props.output.regions import BANNER, END, START
from recon_props.output.results import CONFIDENT, Violation
from recon_props.output.story import printable

Expression = cst.BaseExpression

#: tag in the scenario's data -> (module, the call that makes the value from its text)
_FROM_TEXT = {
    "decimal": ("decimal", "Decimal"),
    "float": (None, "float"),
    "bytes": (None, "bytes.fromhex"),
    "uuid": ("uuid", "UUID"),
    "datetime": ("datetime", "datetime.fromisoformat"),
    "date": ("datetime", "date.fromisoformat"),
    "resultOf": ("recon_props", "result_of"),
}
_STANDARD = ("datetime", "decimal", "functools", "uuid")


@dataclass(frozen=True)
class Origin:
    """How a reproducer reaches the adapter, and how it is made again."""

    #: `module:name`
    ledger: str
    command: str
    #: Check id -> `module:name`, for checks that the project's settings do not list.
    checks: Mapping[str, str]
    #: pytest fixtures that the adapter takes.
    fixtures: Sequence[str] = ()


def test_name(violation: Violation) -> str:
    check = re.sub(r"^(LEDGER|OUTCOME)-", "", violation.check)
    pattern = violation.pattern.removesuffix("-SAME-ACCOUNT")
    words = f"test_{check}_under_{pattern}" if pattern else f"test_{check}"
    return re.sub(r"[^a-z0-9]+", "_", words.lower()).strip("_")[:120]


def reproducer(violation: Violation, origin: Origin) -> str:
    writer = _Writer()
    test = writer.test(violation, origin)
    comments = [BANNER, f"# Regenerate with: {printable(origin.command)}"]
    comments += ["# Do NOT edit the @generated regions by hand", START]
    module = cst.Module(
        [*writer.import_lines(), test],
        header=[cst.EmptyLine(comment=cst.Comment(comment)) for comment in comments],
        footer=[cst.EmptyLine(comment=cst.Comment(END))],
    )
    return black.format_str(module.code, mode=black.Mode())


def scenario_code(violation: Violation) -> str:
    """Only the scenario, for an adapter that no other file could import."""
    statement = cst.SimpleStatementLine([cst.Expr(_Writer().scenario(violation))])
    return black.format_str(cst.Module([statement]).code, mode=black.Mode())


class _Writer:
    def __init__(self) -> None:
        #: The name in the file -> (its module, its name there)
        self._imports: dict[str, tuple[str, str]] = {}

    def name(self, module: str | None, dotted: str) -> Expression:
        first, *rest = dotted.split(".")
        local = first
        while module and self._imports.setdefault(local, (module, first)) != (module, first):
            local += "_"
        node: Expression = cst.Name(local)
        for attribute in rest:
            node = cst.Attribute(node, cst.Name(attribute))
        return node

    def qualified(self, name: str) -> Expression:
        module, _, dotted = name.partition(":")
        if all(part.isidentifier() for part in module.split(".")):
            return self.name(module, dotted)
        return _call(self.name("pkgutil", "resolve_name"), _text(name))

    def ours(self, function: str, /, *args: Expression, **kwargs: Expression | None) -> Expression:
        return _call(self.name("recon_props", function), *args, **kwargs)

    def import_lines(self) -> list[cst.SimpleStatementLine]:
        modules: dict[str, list[cst.ImportAlias]] = {}
        for local, (module, name) in sorted(self._imports.items()):
            alias = None if local == name else cst.AsName(cst.Name(local))
            modules.setdefault(module, []).append(cst.ImportAlias(cst.Name(name), alias))
        lines: list[cst.SimpleStatementLine] = []
        standard = False
        for module in sorted(modules, key=lambda name: (name not in _STANDARD, name)):
            gap = [cst.EmptyLine()] if standard and module not in _STANDARD else []
            source: Any = cst.parse_expression(module)
            lines.append(cst.SimpleStatementLine([cst.ImportFrom(source, modules[module])], gap))
            standard = module in _STANDARD
        return lines

    def test(self, violation: Violation, origin: Origin) -> cst.FunctionDef:
        scenario = cst.Assign([cst.AssignTarget(cst.Name("scenario"))], self.scenario(violation))
        self.name("recon_props", "reproduce")
        ledger = self.qualified(origin.ledger)
        if origin.fixtures:
            given = {name: cst.Name(name) for name in origin.fixtures}
            ledger = _call(self.name("functools", "partial"), ledger, **given)
        own = origin.checks.get(violation.check)
        reproduce = self.ours(
            "reproduce",
            ledger,
            cst.Name("scenario"),
            _text(violation.check),
            checks=_list([self.qualified(own)]) if own else None,
            found_by=None if violation.found_by == "sweep" else _text(violation.found_by),
        )
        decorators = []
        if violation.confidence < CONFIDENT:
            reason = f"flaky: it failed again in only {violation.confidence:.0%} of its replays"
            decorators.append(
                cst.Decorator(_call(self.name("pytest", "mark.skip"), reason=_text(reason)))
            )
        story = violation.hint.cause if violation.hint else _mismatch(violation)
        body = [cst.Expr(_docstring(story)), scenario, cst.Expr(reproduce)]
        return cst.FunctionDef(
            cst.Name(test_name(violation)),
            cst.Parameters([cst.Param(cst.Name(name)) for name in origin.fixtures]),
            cst.IndentedBlock([cst.SimpleStatementLine([statement]) for statement in body]),
            decorators,
            cst.Annotation(cst.Name("None")),
        )

    def scenario(self, violation: Violation) -> Expression:
        data = violation.scenario_data
        kinds = {
            name: self.ours("opened_as", **{k: self.value(v) for k, v in kind.items() if v})
            for name, kind in data["accounts"].items()
        }
        clients = [_list(map(self.operation, client)) for client in data["clients"]]
        return self.ours(
            "Scenario",
            baseline=_dict((_text(name), _text(held)) for name, held in data["baseline"]),
            accounts=_dict((_text(name), kind) for name, kind in kinds.items()) if kinds else None,
            before=_list(map(self.operation, data["before"])) if data["before"] else None,
            clients=_list(clients, exploded=len(clients) > 1),
            schedule=self.schedule(violation) if data["schedule"] else None,
            seed=self.value(data["seed"]) if data["seed"] else None,
        )

    def schedule(self, violation: Violation) -> Expression:
        """One turn a line; a turn that is cut short says where."""
        stops = (step for step in violation.story.steps if step.preempted)
        own = "task" if any("task" in step.actor for step in violation.story.steps) else "thread"
        elements = []
        for actor, steps in violation.scenario_data["schedule"]:
            who = self.value(actor if actor > 0 else f"{own} {-actor}")
            stop = next(stops, None) if steps else None
            after = stop and (stop.passed[-1] if stop.passed else stop.line).where
            comment = cst.Comment(f"# paused after {printable(after)}") if after else None
            trailing = cst.TrailingWhitespace(cst.SimpleWhitespace("  " if after else ""), comment)
            comma = cst.Comma(whitespace_after=cst.ParenthesizedWhitespace(trailing))
            turn = self.ours("turn", who, steps=self.value(steps) if steps else None)
            elements.append(cst.Element(turn, comma))
        return cst.List(elements, cst.LeftSquareBracket(cst.ParenthesizedWhitespace()))

    def operation(self, data: Mapping[str, Any]) -> Expression:
        kind, key = data["kind"], _text(data["key"]) if "key" in data else None
        fault = None
        if "fault" in data:
            name, at = data["fault"]
            plain = at == (2 if name in LEG_FAULTS else 1)
            fault = _text(name) if plain else self.ours("fault", _text(name), at=self.value(at))
        if kind == "transfer":
            (source, _, amount), (destination, _, _) = data["legs"]
            return self.ours(kind, *map(_text, (source, destination, amount)), key=key, fault=fault)
        if kind == "post":
            legs = [
                self.ours(side, _text(name), _text(amount)) for name, side, amount in data["legs"]
            ]
            return self.ours(kind, *legs, key=key, fault=fault)
        if kind == "call":
            given = {name: self.value(value) for name, value in data.get("kwargs", {}).items()}
            args = map(self.value, data.get("args", ()))
            return self.ours(kind, _text(data["name"]), *args, **given, named=key, fault=fault)
        return self.ours(kind, key or _text(data["name"]), fault=fault)

    def value(self, data: Any) -> Expression:
        if isinstance(data, list):
            return _list(map(self.value, data))
        if not isinstance(data, dict):
            return cst.parse_expression(repr(data))
        if "tuple" in data:
            return cst.Tuple([cst.Element(self.value(item)) for item in data["tuple"]])
        if "dict" in data:
            return _dict((self.value(key), self.value(item)) for key, item in data["dict"])
        if "enum" in data:
            return _call(self.qualified(data["enum"]), self.value(data["value"]))
        if "dataclass" in data:
            fields = {name: self.value(item) for name, item in data["fields"].items()}
            return _call(self.qualified(data["dataclass"]), **fields)
        ((tag, text),) = data.items()
        return _call(self.name(*_FROM_TEXT[tag]), _text(text))


def _mismatch(violation: Violation) -> str:
    """What a ledger or a project's check says of a failure may differ from run to run."""
    ours = violation.check in INVARIANTS or violation.check == EXACTLY_ONCE
    return f"Expected: {violation.expected}" + (f". Actual: {violation.actual}." if ours else "")


def _call(function: Expression, /, *args: Expression, **kwargs: Expression | None) -> Expression:
    named = [cst.Arg(value, cst.Name(name)) for name, value in kwargs.items() if value is not None]
    return cst.Call(function, [*map(cst.Arg, args), *named])


def _text(text: str) -> Expression:
    return cst.SimpleString(repr(text))


def _list(items: Iterable[Expression], exploded: bool = False) -> Expression:
    comma = cst.Comma() if exploded else cst.MaybeSentinel.DEFAULT
    return cst.List([cst.Element(item, comma) for item in items])


def _dict(pairs: Iterable[tuple[Expression, Expression]]) -> Expression:
    return cst.Dict([cst.DictElement(key, value) for key, value in pairs])


def _docstring(text: str) -> Expression:
    lines = textwrap.wrap(printable(text), 78, break_long_words=False, break_on_hyphens=False)
    safe = [line.replace("\\", "\\\\").replace('"', '\\"') for line in lines]
    return cst.SimpleString('"""' + "\n    ".join(safe + [""] * (len(safe) > 1)) + '"""')
