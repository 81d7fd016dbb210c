"""Swaps in our locks and clocks where the user's modules got the real ones before we came."""

from __future__ import annotations

import _thread
import functools
import queue
import random
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from types import CellType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

from recon_props.engine import locks, threads
from recon_props.engine.patches import STAND_INS

#: Objects visited in one walk. Locks lie near a module's top; beyond this it is bulk data.
MAX_OBJECTS = 300_000

_RealRLock: Any = _thread.RLock
_RealSimpleQueue = queue.SimpleQueue
_ATOMS = frozenset({str, bytes, int, float, bool, type(None), locks.Lock, locks.RLock})
_HOLDERS_OF_LOCKS = ("threading", "queue", "concurrent", "functools", "types", "collections")
#: What each real lock or queue became, so that all its holders share one stand-in.
_adopted: dict[int, tuple[object, object]] = {}
#: Database connections that the user's modules hold, for the drivers to look at.
CONNECTIONS: list[object] = []
#: What those modules keep for each thread. It lasts as long as the thread, not the schedule.
THREAD_LOCALS: list[object] = []


class Adoption:
    """A walk over all that some roots can reach, without entering modules that `ours` denies."""

    def __init__(self, ours: Callable[[str], bool]) -> None:
        self._ours = ours
        self._seen: dict[int, object] = {}
        self._pending: deque[object] = deque()
        #: State that outlives a schedule, and must be put back before the next shard.
        self.generators: list[random.Random] = []
        self.caches: list[Any] = []

    def walk(self, roots: Iterable[object]) -> list[FunctionType]:
        """Returns the functions that no earlier walk had met."""
        functions = []
        for root in roots:
            self._swap(root)
        while self._pending and len(self._seen) < MAX_OBJECTS:
            self._enter(value := self._pending.popleft())
            if type(value) is FunctionType:
                functions.append(value)
        return functions

    def _swap(self, value: Any) -> Any:
        kind = type(value)
        if kind in _ATOMS or issubclass(kind, ModuleType):
            return value
        if id(value) in STAND_INS:
            return STAND_INS[id(value)]
        if kind in (_thread.LockType, _RealRLock, _RealSimpleQueue):
            if id(value) not in _adopted:
                _adopted[id(value)] = value, _stand_in(value)
            return _adopted[id(value)][1]
        if kind is tuple:
            items = tuple(map(self._swap, value))
            return value if all(a is b for a, b in zip(items, value, strict=True)) else items
        if id(value) not in self._seen:
            self._seen[id(value)] = value
            self._pending.append(value)
        return value

    def _enter(self, value: Any) -> None:
        kind = type(value)  # not isinstance, which would wake a lazy proxy
        if issubclass(kind, dict):
            for key, item in list(dict.items(value)):
                if key != "__builtins__" and (new := self._swap(item)) is not item:
                    value[key] = new
            if issubclass(kind, defaultdict):
                self._attributes(value, ["default_factory"])
        elif issubclass(kind, list):
            for index, item in enumerate(list.copy(value)):
                if (new := self._swap(item)) is not item:
                    value[index] = new
        elif kind is CellType:
            self._attributes(value, ["cell_contents"])
        elif kind is MethodType:
            self._attributes(value, ["__self__", "__func__"])
        elif kind is functools.partial:
            self._attributes(value, ["func", "args", "keywords"])
        elif kind in (staticmethod, classmethod):
            self._attributes(value, ["__func__"])
        elif kind is FunctionType:
            if self._ours(value.__module__ or ""):
                self._attributes(value, ["__defaults__", "__kwdefaults__", "__closure__"])
                self._swap(vars(value))
        elif issubclass(kind, type):
            if self._ours(str(value.__module__)):
                self._attributes(value, list(vars(value)), vars(value).__getitem__)
                self._swap(value.__bases__)
        elif kind is random.Random:
            self.generators.append(value)
        elif kind is functools._lru_cache_wrapper:
            if self._ours(str(getattr(value, "__module__", ""))):
                self.caches.append(value)
        else:
            self._instance(value)

    def _instance(self, value: Any) -> None:
        kind, module = type(value), str(type(value).__module__)
        if issubclass(kind, threading.local):
            THREAD_LOCALS.append(value)
        elif any(base.__name__.lower() == "connection" for base in kind.__mro__):
            CONNECTIONS.append(value)
        if not self._ours(module) and module.partition(".")[0] not in _HOLDERS_OF_LOCKS:
            return
        if issubclass(kind, threading.Thread):
            return
        self._swap(kind)
        if issubclass(kind, threading.Condition):
            if (lock := self._swap(value._lock)) is not value._lock:
                threading.Condition.__init__(value, lock)  # it keeps the lock's bound methods
            return
        if kind.__dictoffset__:
            self._swap(object.__getattribute__(value, "__dict__"))
        slots = [
            name
            for base in kind.__mro__
            for name, member in vars(base).items()
            if type(member) is MemberDescriptorType
        ]
        self._attributes(value, slots)

    def _attributes(
        self, owner: Any, names: list[str], get: Callable[[str], Any] | None = None
    ) -> None:
        base: Any = type if get else object
        for name in names:
            try:
                item = get(name) if get else base.__getattribute__(owner, name)
                if (new := self._swap(item)) is not item:
                    base.__setattr__(owner, name, new)
            except (AttributeError, TypeError, ValueError):
                continue  # empty, or read-only


def _stand_in(real: Any) -> object:
    if type(real) is _thread.LockType:
        return locks.Lock(real)
    if type(real) is _RealRLock:
        return locks.RLock()
    stand_in = threads.SimpleQueue()
    while not real.empty():
        stand_in.put(real.get())
    return stand_in
