"""Puts our hooks into each driver and ORM, as soon as someone else has imported it.

They stay for the life of the process, since a test may import an adapter long before it runs it.
Each leaves alone a connection that is neither the sandbox's nor made by a ledger.
"""

from __future__ import annotations

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

#: For each module of theirs, our module and the function in it that is given theirs.
_HOOKS = {
    "aiosqlite.core": "for_aiosqlite:install",
    "asyncpg.connect_utils": "postgres.for_asyncpg:install",
    "django.db.backends.base.base": "orms:install_in_django",
    "psycopg": "postgres.for_psycopg:install",
    "psycopg2": "postgres.for_psycopg2:install",
    "sqlalchemy.pool.base": "orms:install_in_sqlalchemy",
    "sqlite3": "sqlite:install",
}


class _Finder:
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _HOOKS or (spec := PathFinder.find_spec(name, path, target)) is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_hook(module: ModuleType) -> None:
            execute(module)
            _hook(module)

        loader.exec_module = execute_and_hook
        return spec


_FINDER = _Finder()


def install() -> None:
    if _FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _FINDER)
        for name in list(_HOOKS):
            if name in sys.modules:
                _hook(sys.modules[name])


def _hook(module: ModuleType) -> None:
    if (hook := _HOOKS.pop(module.__name__, None)) is not None:
        ours, _, function = hook.partition(":")
        getattr(import_module(f"{__package__}.{ours}"), function)(module)
