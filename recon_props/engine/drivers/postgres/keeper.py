"""A process that makes a run's databases, and removes them when the run ends, however it ends.

Each line on its input asks for a database, and is answered by a line of JSON.
"""

from __future__ import annotations

import json
import os
import secrets
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import asdict, replace

from recon_props.engine.drivers.postgres import cluster
from recon_props.engine.drivers.postgres.login import Address, log_in
from recon_props.engine.drivers.postgres.wire import ServerError
from recon_props.errors import CannotRun

SETTING = "RECON_PROPS_POSTGRES"


def main() -> None:
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda *_: sys.exit())
    with suppress(AttributeError, OSError):  # an actor's thread may have started us
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
        os.sched_setaffinity(0, os.sched_getaffinity(os.getppid()))
    with suppress(BrokenPipeError):
        try:
            _serve(os.environ.get(SETTING, "").strip())
        except CannotRun as error:
            print(json.dumps({"error": str(error)}), flush=True)


def _serve(url: str) -> None:
    with ExitStack() as stack:
        public, direct = stack.enter_context(_given(url) if url else cluster.running())
        for _ in sys.stdin:
            name = f"recon_props_{secrets.token_hex(8)}"
            _run(direct, f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8'")
            if url:
                stack.callback(_run, direct, f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
            made = {
                "public": asdict(replace(public, database=name)),
                "direct": asdict(replace(direct, database=name)),
                "shared": direct.database if url else None,
            }
            print(json.dumps(made), flush=True)


@contextmanager
def _given(url: str) -> Iterator[tuple[Address, Address]]:
    try:
        address = Address.parse(url)
        _run(address, "SELECT 1")
        yield address, address
    except (ValueError, OSError, ServerError) as error:
        raise CannotRun(
            f"The server in {SETTING} cannot be used: {error}.\n"
            "Give postgresql://USER:PASSWORD@HOST:PORT/postgres, for a server that takes "
            "connections without TLS and a user who may create databases. Or unset it, and a "
            "private cluster is started."
        ) from None


def _run(address: Address, sql: str) -> None:
    backend = log_in(address)
    with closing(backend.socket):
        backend.query(sql)


if __name__ == "__main__":
    main()
