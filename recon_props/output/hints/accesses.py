"""Works out what a statement is about to read and write, without running any of the user's code."""

from __future__ import annotations

import ast
import re
from collections import deque
from collections.abc import Collection, Iterator
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache
from types import FrameType, MemberDescriptorType
from typing import Any

from recon_props.engine.drivers.statements import LOCK, READ, Statement
from recon_props.output.hints.source import Code
from recon_props.output.hints.trail import Access

_UNKNOWN: Any = object()
_CONTAINERS = (dict, list, set, deque)
_AMOUNTS = (int, float, Decimal)
_PLAIN = (*_AMOUNTS, str, bool, tuple, type(None))
_KEYED_WRITES = frozenset({"add", "discard", "pop", "remove", "setdefault"})
_WRITES = _KEYED_WRITES | {"append", "appendleft", "clear", "extend", "insert", "update"}
_spelt = lru_cache(maxsize=4096)(ast.unparse)
_TABLES = re.compile(r'\b(from|join|into|(?<!for )(?<!do )update) "?([a-z_][\w.]*)')


def attributes(value: object) -> dict[str, Any]:
    """What an object holds, found without its `__getattr__` or its properties."""
    try:
        held = dict(object.__getattribute__(value, "__dict__"))
    except AttributeError:
        held = {}
    for name, slot in vars(type(value)).items() if type(value) not in _PLAIN else ():
        if type(slot) is MemberDescriptorType:
            try:
                held[name] = slot.__get__(value)
            except AttributeError:
                continue
    return held


def _unwrapped(value: Any) -> Any:
    wrapped = type(value).__name__.startswith("Wrapped")
    return attributes(value).get("_rp_target", value) if wrapped else value


def _is_container(value: object) -> bool:
    return issubclass(type(value), _CONTAINERS)


class Resolver:
    def __init__(self, accounts: Collection[str]) -> None:
        self._accounts = accounts
        #: Kept alive, so that no address is used twice.
        self._things: dict[int, object] = {}
        self._owners: dict[int, str] = {}
        self._scopes: tuple[Any, ...] = ()

    def accesses(self, code: Code, frame: FrameType) -> tuple[Access, ...]:
        self._scopes = frame.f_locals, frame.f_globals
        found = [access for node in code.nodes for access in self._of(node)]
        if isinstance(code.node, ast.AugAssign):
            reads = [replace(access, writes=False) for access in found if access.writes]
            idle = self._adds_nothing(code.node)
            found = [replace(access, idle=idle and access.writes) for access in found] + reads
        self._scopes = ()
        return tuple(dict.fromkeys(found))

    def _adds_nothing(self, node: ast.AugAssign) -> bool:
        amount = self._value(node.value)
        return isinstance(node.op, ast.Add | ast.Sub) and type(amount) in _AMOUNTS and not amount

    def _of(self, node: ast.AST) -> Iterator[Access]:
        writes = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        match node:
            case ast.Attribute(value=inner, attr=name):
                if name in (held := attributes(owner := self._value(inner))):
                    account = self._owners.get(id(owner)) or self._named(held.values())
                    is_amount = type(held[name]) in _AMOUNTS
                    yield self._access(owner, name, node, account if is_amount else None, writes)
            case ast.Subscript(value=inner, slice=key):
                yield from self._items(inner, [self._value(key)], writes)
            case ast.Compare(left=key, ops=[ast.In() | ast.NotIn()], comparators=[inner]):
                yield from self._items(inner, [self._value(key)], False)
            case ast.Call(func=ast.Attribute(value=inner, attr=name), args=args):
                given = self._value(args[0]) if args else _UNKNOWN
                keys = [given if name in _KEYED_WRITES or name == "get" else _UNKNOWN]
                keys = list(given) if name == "update" and type(given) is dict else keys
                yield from self._items(inner, keys, name in _WRITES)
            case ast.comprehension(iter=inner) | ast.Call(func=ast.Name("sum"), args=[inner, *_]):
                yield from self._items(inner, [_UNKNOWN], False)

    def _items(self, node: ast.expr, keys: list[Any], writes: bool) -> Iterator[Access]:
        if _is_container(container := self._value(node)):
            for key in keys:
                account = self._named([key]) or self._owners.get(id(container))
                known = type(key) in (str, int) and type(container) is not list
                yield self._access(container, key if known else None, node, account, writes)

    def _access(
        self, thing: object, key: Any, node: ast.AST, account: str | None, writes: bool
    ) -> Access:
        self._things[id(thing)] = thing
        of_accounts = key is None and type(thing) is dict and self._named(list(thing)[:1])
        return Access(id(thing), key, _spelt(node), account, writes, bool(account or of_accounts))

    def _named(self, values: Collection[Any]) -> str | None:
        named = {value for value in values if type(value) is str and value in self._accounts}
        return named.pop() if len(named) == 1 else None

    def _value(self, node: ast.AST) -> Any:
        match node:
            case ast.Constant(value=value):
                return value
            case ast.Name(id=name):
                return _unwrapped(next((s[name] for s in self._scopes if name in s), _UNKNOWN))
            case ast.Attribute(value=inner, attr=name):
                return _unwrapped(attributes(self._value(inner)).get(name, _UNKNOWN))
            case ast.Subscript(value=inner, slice=index):
                container, key = self._value(inner), self._value(index)
                if issubclass(type(container), dict) and type(key) in (str, int):
                    value = dict.get(container, key, _UNKNOWN)
                    if key in self._accounts and value is not _UNKNOWN:
                        self._own(value, key)
                    return value
        return _UNKNOWN

    def _own(self, value: object, account: str) -> None:
        if type(value) not in _PLAIN:
            self._things[id(value)], self._owners[id(value)] = value, account


def table_accesses(statement: Statement, account: str | None) -> tuple[Access, ...]:
    """Rows are not told apart: a statement's parameters do not say which of them it matches."""
    if not (statement.writes or statement.kind in (READ, LOCK)):
        return ()
    tables = [table for _, table in _TABLES.findall(statement.lower)]
    tables = tables[:1] if statement.writes else tables
    return tuple(
        Access(table, None, f"the table {table}", account, statement.writes, bool(account))
        for table in tables
    )
