"""The folder that holds a shadow ledger. Files appear in it by rename, so readers need no lock."""

import fcntl
import json
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import IO, Any

from recon_props.errors import CannotRun
from recon_props.files import write_whole
from recon_props.shadow.verdict import Json, Reconciliation

FORMAT = 1
_VERDICT = "verdict.json"
_ATTEMPT = "verdict.started"


def unique_name() -> str:
    return f"{time.time_ns():x}-{os.getpid():x}-{os.urandom(4).hex()}"


def is_held(file: IO[Any]) -> bool:
    """Whether a living process has this file locked. The system unlocks for one that dies."""
    try:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    return False


def listed(folder: Path, suffix: str = "") -> list[Path]:
    """What a folder holds, drafts aside."""
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [folder / name for name in names if name.endswith(suffix) and name[0] != "."]


def read_json(path: Path) -> Json | None:
    try:
        stored = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise CannotRun(f"{path} cannot be read: {error.strerror}.") from None
    except ValueError:
        stored = None
    if not isinstance(stored, dict):
        raise CannotRun(f"{path} is damaged. Restore it from a backup, or remove it.")
    return stored


@dataclass(frozen=True)
class Store:
    root: Path

    @property
    def spool(self) -> Path:
        return self.root / "spool"

    @property
    def pending(self) -> Path:
        """Incidents that wait for the next verdict."""
        return self.root / "pending"

    @property
    def scratch(self) -> Path:
        """The one writer's drafts."""
        return self.root / ".shadow-drafts"

    def draft(self, suffix: str) -> Path:
        return self.scratch / f"{unique_name()}{suffix}"

    def folder(self, turn: int) -> Path:
        return self.root / "turns" / str(turn)

    def batches(self, turn: int) -> list[Path]:
        return listed(self.folder(turn), ".journal.parquet")

    def snapshot(self, turn: int) -> Path:
        return self.folder(turn) / "snapshot.parquet"

    def conversions(self, turn: int) -> Path:
        return self.folder(turn) / "conversions.parquet"

    def put(self, draft: Path, path: Path) -> None:
        self.create()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.replace(path)

    def check_format(self) -> bool:
        """Refuses a store that a later release wrote. False if there is no store yet."""
        stored = read_json(self.root / "format.json")
        if stored is not None and stored.get("format") != FORMAT:
            raise CannotRun(
                f"{self.root} is a store of format {stored.get('format')}, and this release "
                f"reads format {FORMAT}. Upgrade recon-props."
            )
        return stored is not None

    def create(self) -> None:
        if not self.check_format():
            write_whole(self.root / "format.json", json.dumps({"format": FORMAT}))

    def turns(self, up_to: int | None = None) -> Iterator[int]:
        """The turns of which anything is stored, newest first."""
        self.check_format()
        try:
            names = os.listdir(self.root / "turns")
        except FileNotFoundError:
            return
        except OSError as error:
            raise CannotRun(f"{self.root} cannot be read as a store: {error.strerror}.") from None
        numbers = (int(name) for name in names if re.fullmatch(r"-?[0-9]+", name))
        for turn in sorted(numbers, reverse=True):
            if (up_to is None or turn <= up_to) and listed(self.folder(turn)):
                yield turn

    def committed(self, turn: int) -> Json | None:
        """The last verdict that was written for a turn, with the settings that it was made by."""
        return read_json(self.folder(turn) / _VERDICT)

    def verdict(self, turn: int) -> Reconciliation | None:
        path = self.folder(turn) / _ATTEMPT
        with suppress(FileNotFoundError), path.open("rb") as attempt:
            # A reconciler that ends well renames this file before it lets go of it.
            if not is_held(attempt) and os.path.samestat(
                began := os.fstat(attempt.fileno()), path.stat()
            ):
                crash = f"The reconciler stopped before it had judged turn {turn}. Run it again."
                when = datetime.fromtimestamp(began.st_mtime, UTC).isoformat()
                return replace(Reconciliation.failed(turn, crash), generated_at=when)
        stored = self.committed(turn)
        return None if stored is None else Reconciliation.from_dict(stored)

    def verdicts(self, up_to: int | None = None) -> Iterator[Reconciliation]:
        """Newest first, each read only when it is asked for."""
        return filter(None, map(self.verdict, self.turns(up_to)))

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Makes the caller the one writer of journals, snapshots and verdicts."""
        self.root.mkdir(parents=True, exist_ok=True)
        lock = os.open(self.root, os.O_RDONLY)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX)
            self.check_format()
            shutil.rmtree(self.scratch, ignore_errors=True)  # what a killed writer left
            self.scratch.mkdir()
            try:
                yield
            finally:
                shutil.rmtree(self.scratch, ignore_errors=True)
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # closing is not enough if a child has a copy
            os.close(lock)


class Attempt:
    """A verdict in the making: a locked file that reads as a crash if its writer dies."""

    def __init__(self, store: Store, turn: int) -> None:
        self.turn = turn
        self._store = store
        self._path = store.folder(turn) / _ATTEMPT
        self._after_crash = self._path.exists()
        draft = store.draft(".json")
        self._lock = os.open(draft, os.O_RDONLY | os.O_CREAT, 0o666)
        try:
            fcntl.flock(self._lock, fcntl.LOCK_EX)
            self._path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(self._path)
        except OSError:
            self.close()
            raise

    def commit(self, record: Json) -> None:
        """One rename both stores the verdict and ends the attempt."""
        self._store.create()
        self._path.write_text(json.dumps(record), encoding="utf-8")
        self._path.replace(self._path.with_name(_VERDICT))

    def withdraw(self) -> None:
        """Leaves the turn as it was, when the input was refused."""
        if not self._after_crash:
            self._path.unlink()
            with suppress(OSError):  # they stay if they hold anything
                self._path.parent.rmdir()
                self._path.parent.parent.rmdir()

    def close(self) -> None:
        fcntl.flock(self._lock, fcntl.LOCK_UN)
        os.close(self._lock)
