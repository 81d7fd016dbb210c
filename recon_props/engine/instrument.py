"""Decides which modules get scheduling points, and swaps the rewritten code into them."""

from __future__ import annotations

import gc
import importlib
import inspect
import os
import random
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from recon_props.engine import entropy
from recon_props.engine.adopt import Adoption
from recon_props.engine.rewrite import LIVE, LOOP, rewrite
from recon_props.engine.sites import INSTRUMENTED
from recon_props.errors import CannotRun

#: ORMs and drivers: their statements are points already, and their own lines would drown them.
DATABASE_PACKAGES = frozenset(
    "aiosqlite alembic anyio asgiref asyncpg django greenlet peewee playhouse psycopg psycopg2 "
    "psycopg_binary psycopg_c psycopg_pool pypika sqlalchemy sqlmodel sqlparse tortoise".split()
)
_TOOLS = frozenset(
    "_distutils_hack _pytest _virtualenv coverage execnet hypothesis pluggy pytest pytest_cov "
    "pytest_django recon_strategies time_machine typing_extensions xdist".split()
)
_OWN_LEDGERS = ("recon_props.zoo.", "recon_props.ledger.reference")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_THREAD_WORDS = frozenset(
    "local get_ident get_native_id current_thread currentThread main_thread".split()
)

Key = tuple[str, int, tuple[str, ...]]


@dataclass
class _File:
    source: bytes = b""
    #: Of the import that it was last read for. Each import has a spec of its own.
    spec: object = ()
    functions: dict[Key, CodeType] = field(default_factory=dict)
    words: frozenset[str] = frozenset()


#: Rewriting lasts as long as the process: outside a simulation, a point does nothing.
_files: dict[str, _File] = {}


class Instrumenter:
    """The modules of one ledger: those that it runs, and those of its own that they refer to."""

    def __init__(self, extra: Iterable[str] = ()) -> None:
        extra = tuple(extra)
        self._prefixes = tuple(f"{name}." for name in extra)
        self.modules: dict[str, str] = {}  # name -> path
        self.words: set[str] = set()
        #: Has code run that may keep something for each thread, such as a connection?
        self.thread_bound = False
        self.adoption = Adoption(self.is_ours)
        #: What seeds each generator that outlives a schedule.
        self.reseeders: list[Callable[[int], None]] = []
        self._known: dict[int, CodeType] = {}  # by id, since hashing code is slow
        self._changed = False
        for name in extra:
            try:
                importlib.import_module(name)
            except Exception as error:
                raise CannotRun(
                    f"instrument names {name!r}, which does not import: {error}"
                ) from None
        self.add(module for name, module in list(sys.modules.items()) if self._is_extra(name))

    def _is_extra(self, name: str) -> bool:
        return f"{name}.".startswith(self._prefixes)

    def is_ours(self, name: str) -> bool:
        """May the module of this name be instrumented?"""
        top = name.partition(".")[0]
        if name in self.modules or self._is_extra(name) or name.startswith(_OWN_LEDGERS):
            return True
        if top == "recon_props" or top in DATABASE_PACKAGES or top in _TOOLS:
            return False
        if name not in sys.modules:
            return top not in sys.stdlib_module_names
        path = _path(sys.modules[name])
        return path is not None and (_is_installed(path) or not path.startswith(_STANDARD_LIBRARY))

    def add_root(self, root: object) -> None:
        """Start from the user's factory, whatever kind of callable it is."""
        self.add(filter(None, [inspect.getmodule(getattr(root, "func", root))]))
        self._adopt([root])

    def _adopt(self, roots: Iterable[object]) -> None:
        """Finding every function of the process is slow, so we first look for one that needs it."""
        if any(_replacement(function.__code__) for function in self.adoption.walk(roots)):
            _swap_code()

    def add(self, modules: Iterable[ModuleType]) -> None:
        self._add([vars(module) for module in modules])

    def _add(self, pending: list[dict[str, Any]]) -> None:
        added = []
        while pending:
            namespace = pending.pop()
            name, path = namespace.get("__name__", ""), namespace.get("__file__")
            if name in self.modules or not isinstance(path, str) or not self.is_ours(name):
                continue
            spec = namespace.get("__spec__")
            if not path.endswith(".py") or not (file := _load(path, spec)).words:
                continue
            file.spec = spec
            self.modules[name] = path
            self.words |= file.words
            self.thread_bound |= bool(file.words & _THREAD_WORDS)
            may_order_locks = not _is_installed(path) or bool(file.words & {"Lock", "RLock"})
            if "id" in file.words and may_order_locks:
                namespace.setdefault("id", entropy.seeded_id)
            added.append(namespace)
            pending += [vars(module) for module in _neighbours(namespace)]
        if added:
            self._changed = True
            self._adopt(added)
            self.reseeders = [generator.seed for generator in self.adoption.generators]
            self.reseeders += [random.seed] if "random" in self.words else []

    def discover(self, frame: FrameType, event: str, _: object) -> None:
        """A profile function that instruments each module as soon as it is seen to run."""
        code = frame.f_code
        if event != "call" or id(code) in self._known:
            return
        self._known[id(code)] = code
        name = str(frame.f_globals.get("__name__"))
        self.thread_bound |= name.partition(".")[0] in DATABASE_PACKAGES
        if not self.is_ours(name):
            return
        if importing(frame):
            del self._known[id(code)]  # its module may be only half there
            return
        if name not in self.modules:
            self._add([frame.f_globals])
        if _replacement(code) is not None:  # perhaps made since, by a function that we leave alone
            self._changed = True
            _swap_code()

    def take_changed(self) -> bool:
        changed, self._changed = self._changed, False
        return changed


def _path(module: object) -> str | None:
    path = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return path if isinstance(path, str) else None


def _is_installed(path: str) -> bool:
    return f"-packages{os.sep}" in path


def importing(frame: FrameType | None) -> bool:
    while frame is not None and "importlib._bootstrap" not in frame.f_code.co_filename:
        frame = frame.f_back
    return frame is not None


def _neighbours(namespace: dict[str, Any]) -> Iterator[ModuleType]:
    """Modules of the same project or package that this one uses: rare paths may lead there."""
    package = namespace["__name__"].partition(".")[0]
    for value in list(namespace.values()):
        kind = type(value)
        if issubclass(kind, ModuleType):
            name = value.__name__
        else:
            name = (value if issubclass(kind, type | FunctionType) else kind).__module__
        module = sys.modules.get(name) if isinstance(name, str) else None
        path = _path(module)
        if module and path and (name.partition(".")[0] == package or not _is_installed(path)):
            yield module


def _load(path: str, spec: object) -> _File:
    """The file, rewritten. A module that is imported again may have been edited meanwhile."""
    known = _files.get(path)
    if known is not None and known.spec is spec:
        return known
    try:
        source = Path(path).read_bytes()
    except OSError:
        return known or _File()  # no source, so no points; a ledger with none at all is refused
    if known is None or known.source != source:
        file = _files[path] = _File(source)
        try:
            rewritten = rewrite(source, path)
        except SyntaxError:
            return file
        file.words = rewritten.words
        INSTRUMENTED.add(path)
        pending, named = [rewritten.code], set()
        while pending:
            code = pending.pop()
            pending += [inner for inner in code.co_consts if isinstance(inner, CodeType)]
            if _key(code) in named:  # two lambdas on one line, which we could mistake
                file.functions.pop(_key(code), None)
            elif LIVE in code.co_names or LOOP in code.co_names:
                file.functions[_key(code)] = code
            named.add(_key(code))
    return _files[path]


def _key(code: CodeType) -> Key:
    return code.co_qualname, code.co_firstlineno, code.co_freevars


def _replacement(code: CodeType) -> CodeType | None:
    file = _files.get(code.co_filename)
    if file is None or LIVE in code.co_names or LOOP in code.co_names:
        return None
    if code.co_name.startswith("test") and "@pytest_ar" in code.co_names:
        return None  # it would lose the assertion messages that pytest gave it
    return file.functions.get(_key(code))


def _swap_code() -> None:
    for function in gc.get_objects():
        if type(function) is FunctionType and function.__code__.co_filename in _files:
            function.__code__ = _replacement(function.__code__) or function.__code__
