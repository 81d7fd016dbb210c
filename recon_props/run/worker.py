"""A worker process: it imports the ledger once, then does the jobs that arrive on its input."""

from __future__ import annotations

import faulthandler
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

from recon_props.engine.session import blocked_message
from recon_props.errors import CannotRun
from recon_props.run.subject import Subject

#: Seconds that the adapter's import may stand on one instruction. A migration may take a few.
IMPORT_SECONDS = 15


def _answer(replies: BinaryIO, result: object, error: str | None = None) -> None:
    replies.write(pickle.dumps((result, error)))
    replies.flush()


@contextmanager
def _watching(replies: BinaryIO) -> Iterator[None]:
    """Report an import that blocks, and end the process."""
    ended, main, sleep = threading.Event(), threading.get_ident(), time.sleep

    def watch() -> None:
        place, still = None, 0
        while still < IMPORT_SECONDS * 4:
            sleep(0.25)
            frame = sys._current_frames()[main]
            before, place = place, (frame, frame.f_lasti)
            waits_for_us = frame.f_globals.get("__name__", "").startswith("recon_props.engine.")
            still = still + 1 if place == before and not waits_for_us else 0
            if ended.is_set():
                return
        _answer(replies, None, blocked_message(frame))
        os.kill(os.getpid(), signal.SIGTERM)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


def main() -> None:
    # The ledger may print or read, so the channel moves away from the standard streams.
    jobs, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    faulthandler.enable(os.dup(2), all_threads=False)
    for stream in (0, 1, 2):
        os.dup2(nowhere, stream)
    signal.signal(signal.SIGTERM, lambda *_: _stop())
    settings, subject = pickle.load(jobs), None
    while True:
        try:
            job: Any = pickle.load(jobs)
        except EOFError:
            _stop()
        try:
            if subject is None:
                with _watching(replies):
                    subject = Subject.of_project(settings)
            _answer(replies, job(subject))
        except CannotRun as error:
            _answer(replies, None, str(error))
        except Exception:
            _answer(replies, None, f"The run failed unexpectedly:\n{traceback.format_exc()}")


class _Stop(BaseException):
    pass


def _stop() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise _Stop


if __name__ == "__main__":
    import atexit

    try:
        main()
    except (_Stop, BrokenPipeError):
        # The ledger's own threads may never end, so exit without waiting for them.
        atexit._run_exitfuncs()
        os._exit(-signal.SIGTERM % 256)
