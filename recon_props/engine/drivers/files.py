"""The sandbox's files: each name has a private folder, which is put back before each schedule."""

from __future__ import annotations

import atexit
import os
import shutil
import tempfile
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Protocol

from recon_props.engine.drivers.caller import outside
from recon_props.engine.drivers.restorable import Restorable
from recon_props.errors import CannotRun

#: A file system in memory makes a commit fifty times faster.
_MEMORY = "/dev/shm"
_ROOM = 32 << 20
_COMPANIONS = ("-wal", "-shm", "-journal")


class OpenDatabase(Protocol):
    """A file that connections may have open, so that its bytes must not simply be replaced."""

    def remember(self) -> None: ...
    def restore(self) -> bool:
        """False if it did not exist at first, and can simply be removed."""


class Folder(Restorable):
    def __init__(self) -> None:
        super().__init__()
        self.path = os.path.join(_root(), str(len(_folders)))
        os.mkdir(self.path)
        self.databases: dict[str, OpenDatabase] = {}
        #: Each file's bytes, and `None` for each folder, parents first.
        self._first: dict[str, bytes | None] = {}
        self._stamp: list[tuple[int, int]] = []

    def remember(self) -> None:
        for database in self.databases.values():
            database.remember()
        self._first = {
            entry.path: None if entry.is_dir() else Path(entry).read_bytes()
            for entry in _walk(self.path)
        }
        self._stamp = self._stamp_now()

    def restore(self) -> None:
        kept = {path for path, database in self.databases.items() if database.restore()}
        kept |= {
            str(up)
            for path in kept
            if os.path.dirname(path) != self.path
            for up in Path(path).parents
        }
        kept |= {path + ending for path in kept for ending in _COMPANIONS}
        for entry in reversed(list(_walk(self.path))):
            if entry.path not in self._first and entry.path not in kept:
                (os.rmdir if entry.is_dir(follow_symlinks=False) else os.unlink)(entry)
        for path, content in self._first.items():
            if content is None:
                os.makedirs(path, exist_ok=True)
            elif path not in kept:
                Path(path).write_bytes(content)
        self._stamp = self._stamp_now()

    def differs(self) -> bool:
        # Time stamps are too coarse to trust for the files that only the ledger's own code writes.
        own = (path for path, content in self._first.items() if content is not None)
        if not self.databases and any(own):
            return True
        return self._stamp != self._stamp_now()

    def _stamp_now(self) -> list[tuple[int, int]]:
        return [(e.stat().st_size, e.stat().st_mtime_ns) for e in _walk(self.path)]

    def first_bytes(self, path: str) -> bytes | None:
        return self._first.get(path)


_folders: dict[str, Folder] = {}


def path(name: str | os.PathLike[str], at_import: bool) -> Path:
    relative = Path(name)
    if relative.is_absolute() or not relative.parts or ".." in relative.parts:
        raise CannotRun(f'sandbox.path({str(name)!r}): give a plain name, such as "ledger.db".')
    top = relative.parts[0]
    with outside():
        if top not in _folders:
            _folders[top] = Folder()
        _folders[top].asked_for(at_import)
    whole = Path(_folders[top].path, relative)
    if len(relative.parts) > 1:
        whole.parent.mkdir(parents=True, exist_ok=True)
    return whole


def folder_of(path: str) -> Folder | None:
    return next((f for f in _folders.values() if path.startswith(f.path + os.sep)), None)


def _walk(folder: str) -> Iterator[os.DirEntry[str]]:
    for entry in list(os.scandir(folder)):
        yield entry
        if entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path)


@cache
def _root() -> str:
    roomy = os.access(_MEMORY, os.W_OK) and shutil.disk_usage(_MEMORY).free > _ROOM
    root = os.path.realpath(tempfile.mkdtemp(prefix="recon-props-", dir=_MEMORY if roomy else None))
    atexit.register(_remove, root, os.getpid())
    return root


def _remove(root: str, owner: int) -> None:
    if os.getpid() == owner:  # and not a child that the ledger forked
        shutil.rmtree(root, ignore_errors=True)
