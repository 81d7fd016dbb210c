"""Where jobs run. A lane is one worker process, which takes its jobs in the order given.

A ledger's caches remember what its process did before. So the first run and its replay deal
their shards to lanes in the same way, and any difference between them is the ledger's own.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import pickle
import re
import signal
import subprocess
import sys
import tempfile
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TYPE_CHECKING, Any, TypeVar

from recon_props.errors import CannotRun
from recon_props.project.settings import Settings

if TYPE_CHECKING:
    from recon_props.run.subject import Subject

T = TypeVar("T")

#: How often a job is run again after something outside killed its worker.
RESTARTS = 2
_GRACE_SECONDS = 5
_KILLED = {-9, -signal.SIGTERM, -signal.SIGTERM % 256}


class Worker:
    """The parent's end of a worker process, which starts with its first job."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def _start(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise CannotRun("The run was stopped.")
            self._crashes = tempfile.TemporaryFile()  # noqa: SIM115
            self._process = process = subprocess.Popen(
                [sys.executable, "-P", "-m", "recon_props.run.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._crashes,
                cwd=self._settings.root,
                env={**os.environ, "PYTHONHASHSEED": str(self._settings.seed % 2**32)},
                start_new_session=True,  # Ctrl-C comes to us alone, and we end the workers
            )
        assert process.stdin is not None
        process.stdin.write(pickle.dumps(self._settings))
        return process

    def call(self, job: Callable[[Subject], T]) -> T:
        for _ in range(1 + RESTARTS):
            process = self._process or self._start()
            assert process.stdin is not None and process.stdout is not None
            try:
                process.stdin.write(pickle.dumps(job))
                process.stdin.flush()
                result, error = pickle.load(process.stdout)
            except (EOFError, OSError, pickle.UnpicklingError):
                self._process = None
                if (status := process.wait()) not in _KILLED:
                    break
                continue
            if error is not None:
                raise CannotRun(error)
            return result  # type: ignore[no-any-return]
        raise CannotRun(self._obituary(status))

    def _obituary(self, status: int) -> str:
        self._crashes.seek(0)
        said = self._crashes.read(4000).decode(errors="replace").strip()
        line = re.search(r'File ".*?([^/\\"]+)", line (\d+)', said)
        how = f"signal {signal.Signals(-status).name}" if status < 0 else f"exit status {status}"
        where = f"{line[1]}:{line[2]}: " if line else ""
        return (
            f"{where}the ledger crashed the interpreter ({how}), so there is no verdict.\n"
            f"Look for a fault in a C extension, a call of os._exit, or too little memory.\n{said}"
        ).strip()

    def stop(self) -> None:
        with self._lock:
            self._closed = True
        if self._process is not None:
            self._process.terminate()

    def close(self) -> None:
        self.stop()
        if (process := self._process) is not None:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(_GRACE_SECONDS)
            process.kill()
            process.wait()


class Lanes:
    """Worker processes on this machine, of which `width` run at a time."""

    def __init__(self, settings: Settings, width: int | None) -> None:
        self.settings = settings
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self.width = width or cores or 1
        self._running = threading.Semaphore(self.width)
        self._queues: dict[str, ThreadPoolExecutor] = {}
        self._workers: dict[str, Worker] = {}

    def submit(self, lane: str, job: Callable[[Subject], T]) -> Future[T]:
        if lane not in self._queues:
            self._queues[lane], self._workers[lane] = ThreadPoolExecutor(1), Worker(self.settings)
        return self._queues[lane].submit(self._call, lane, job)

    def _call(self, lane: str, job: Callable[[Subject], T]) -> T:
        with self._running:
            return self._workers[lane].call(job)

    def close(self) -> None:
        for queue in self._queues.values():
            queue.shutdown(wait=False, cancel_futures=True)
        for worker in self._workers.values():
            worker.stop()
        for worker in self._workers.values():
            worker.close()


class DaskLanes(Lanes):
    """Each lane's process is a child of one of the cluster's workers.

    That gives it our hash seed, and keeps our patches out of Dask's own process.
    """

    def __init__(self, settings: Settings, width: int | None, address: str) -> None:
        try:
            distributed = importlib.import_module("distributed")
        except ImportError:
            raise CannotRun(
                '--dask needs Dask. Install it: pip install "dask[distributed]"'
            ) from None
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
            self._client.wait_for_workers(1, timeout=60)
        except (OSError, ValueError, TimeoutError) as error:
            raise CannotRun(
                f"No Dask cluster with a worker answers at {address}: {error}"
            ) from None
        threads = self._client.nthreads()
        self._places = [name for name, count in sorted(threads.items()) for _ in range(count)]
        self._token = uuid.uuid4().hex
        super().__init__(settings, width or len(self._places))

    def _call(self, lane: str, job: Callable[[Subject], T]) -> T:
        place = self._places[list(self._queues).index(lane) % len(self._places)]
        packed = pickle.dumps((self.settings, job))  # so that Dask does not look inside
        options = {"pure": False, "workers": [place], "allow_other_workers": True}
        result, error = self._client.submit(_on_dask, self._token, lane, packed, **options).result()
        if error is not None:
            raise CannotRun(error)
        return result  # type: ignore[no-any-return]

    def close(self) -> None:
        super().close()
        self._client.run(_close_on_dask, self._token, on_error="ignore")
        self._client.close()


_on_this_dask_worker: dict[tuple[str, str], Worker] = {}


def _on_dask(token: str, lane: str, packed: bytes) -> tuple[Any, str | None]:
    settings, job = pickle.loads(packed)
    if not settings.root.is_dir():
        return None, f"A Dask worker has no folder {settings.root}. Give each the project there."
    try:
        return _on_this_dask_worker.setdefault((token, lane), Worker(settings)).call(job), None
    except CannotRun as error:
        return None, str(error)


def _close_on_dask(token: str) -> None:
    for key in [key for key in _on_this_dask_worker if key[0] == token]:
        _on_this_dask_worker.pop(key).close()
