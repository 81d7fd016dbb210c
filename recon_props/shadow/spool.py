"""Where emitted rows wait for the reconciler: memory-mapped files that outlive their writer."""

import fcntl
import io
import logging
import mmap
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from recon_props.files import write_whole
from recon_props.shadow.store import Store, is_held, listed, read_json, unique_name

#: A quiet process holds little disk. A busy one seldom makes a system call, each of which can
#: hand the interpreter to another thread for 5 ms.
SMALL_SEGMENT = 1 << 16
LARGE_SEGMENT = 1 << 24
_READ_AT_ONCE = 1 << 20

log = logging.getLogger("recon_props.shadow")


@contextmanager
def _creating(store: Store, suffix: str) -> Iterator[int]:
    """A new file in the spool that is locked, and so known to be in use, before it can be seen."""
    name = unique_name() + suffix
    draft = store.spool / f".{name}"
    flags = os.O_RDWR | os.O_CREAT | os.O_EXCL
    try:
        descriptor = os.open(draft, flags, 0o666)
    except FileNotFoundError:
        store.spool.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(draft, flags, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        draft = draft.rename(store.spool / name)
        yield descriptor
    except BaseException:
        draft.unlink(missing_ok=True)
        raise
    finally:
        os.close(descriptor)


def _allocated(store: Store, size: int) -> mmap.mmap:
    with _creating(store, ".rows") as descriptor:
        # Real blocks, not a hole: a full disk must fail here, and not as SIGBUS in a later write.
        if hasattr(os, "posix_fallocate"):
            os.posix_fallocate(descriptor, 0, size)
        else:  # macOS
            left = size
            while left:
                left -= os.write(descriptor, bytes(left))
        return mmap.mmap(descriptor, size)  # the map keeps the lock for as long as it lives


class Spool:
    """One process's end of the spool. A row that `append` has taken is in the kernel's hands."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._begin()

    def __reduce__(self) -> tuple[type["Spool"], tuple[Store]]:
        """A copy for a spawned process writes to segments of its own."""
        return Spool, (self._store,)

    def _begin(self) -> None:
        self._lock = threading.RLock()
        self._segment: mmap.mmap | None = None
        self._tally: io.FileIO | None = None
        self._dropped = 0
        self._tallied = 0
        self._pid = os.getpid()

    def _own(self) -> None:
        """A child of a fork must not write where its parent does."""
        if self._pid != os.getpid():
            if self._tally:
                self._tally.close()
            self._begin()

    def append(self, lines: bytes) -> None:
        segment = self._segment
        if segment is not None and self._pid == os.getpid():
            try:
                # This holds the interpreter's lock from start to end, so threads need no other.
                segment.write(lines)
                return
            except ValueError:
                pass  # it is full
        self._own()
        with self._lock:
            if self._segment is not None:
                with suppress(ValueError):
                    self._segment.write(lines)  # another thread has just made room
                    return
            try:
                segment = self._new_segment(len(lines))
            except Exception as error:
                if not self._dropped:
                    log.warning("The shadow ledger is dropping rows: %s", error)
                self._dropped += 1
                self._segment = None  # so that each retry asks only for a small one
            else:
                segment.write(lines)
                self._segment = segment
            self._record_drops()

    def release(self) -> None:
        """Lets go of the segment, so that the reconciler can remove it once it is read."""
        self._own()
        with self._lock:
            self._segment = None
            self._record_drops()
            if self._tally and self._tallied == self._dropped:
                self._tally.close()
                self._tally, self._dropped, self._tallied = None, 0, 0

    def _new_segment(self, needed: int) -> mmap.mmap:
        if self._segment is None:
            self._store.create()
        else:
            with suppress(OSError):  # the disk may still have room for a small one
                return _allocated(self._store, max(LARGE_SEGMENT, needed))
        return _allocated(self._store, max(SMALL_SEGMENT, needed))

    def _record_drops(self) -> None:
        """The count is the length of a file with no content, which even a full disk can hold."""
        if self._tallied < self._dropped:
            with suppress(Exception):  # else it stays in memory, for the next try
                if self._tally is None:
                    with _creating(self._store, ".dropped") as descriptor:
                        tally = io.FileIO(os.dup(descriptor), "w")
                    self._tally = tally
                self._tally.truncate(self._dropped)
                self._tallied = self._dropped


@dataclass(frozen=True)
class Reading:
    """How far one file of the spool has been read."""

    path: Path
    end: int
    finished: bool
    dropped: int

    def settle(self) -> None:
        """Call it once what was read is stored. If a crash comes first, it is read again."""
        if self.finished:
            self.path.unlink(missing_ok=True)
            _bookmark(self.path).unlink(missing_ok=True)
        else:
            write_whole(_bookmark(self.path), f'{{"read": {self.end}}}')


def _bookmark(path: Path) -> Path:
    return path.with_suffix(".read")


def collect(store: Store, into: BinaryIO) -> Iterator[Reading]:
    """Copies every whole line that has not been read before."""
    for path in listed(store.spool, ".rows") + listed(store.spool, ".dropped"):
        start = (read_json(_bookmark(path)) or {"read": 0})["read"]
        try:
            file = path.open("rb")
        except FileNotFoundError:
            continue  # its writer could not fill it, and took it back
        with file:
            finished = not is_held(file)
            if path.suffix == ".dropped":
                end = os.fstat(file.fileno()).st_size
                dropped = end - start
            else:
                end, torn = _copy_lines(file, start, into)
                dropped = int(torn and finished)
        if finished or end > start:
            yield Reading(path, end, finished, dropped)


def _copy_lines(file: BinaryIO, start: int, into: BinaryIO) -> tuple[int, bool]:
    """Gives the end of the last whole line, and whether part of another follows it."""
    file.seek(start)
    rest, unwritten = b"", b""
    while not unwritten and (chunk := file.read(_READ_AT_ONCE)):
        filled, unwritten, _ = chunk.partition(b"\0")
        lines, newline, rest = (rest + filled).rpartition(b"\n")
        start += into.write(lines + newline)
    return start, bool(rest)
