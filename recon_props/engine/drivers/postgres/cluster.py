"""A private cluster, made from this machine's PostgreSQL programs."""

from __future__ import annotations

import glob
import os
import pwd
import re
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from recon_props.engine.drivers.postgres.login import Address, log_in
from recon_props.engine.drivers.postgres.wire import ServerError
from recon_props.errors import CannotRun

_USUAL_PLACES = (
    "/usr/lib/postgresql/*/bin",
    "/usr/pgsql-*/bin",
    "/opt/homebrew/opt/postgresql*/bin",
    "/usr/local/opt/postgresql*/bin",
    "/Applications/Postgres.app/Contents/Versions/*/bin",
)
SETTINGS = {
    **dict.fromkeys(
        ("fsync", "synchronous_commit", "full_page_writes", "autovacuum", "jit"), "off"
    ),
    "listen_addresses": "127.0.0.1",
    # The most clients that a scenario may have, and room for pools.
    "max_connections": "1200",
    "max_parallel_workers_per_gather": "0",
    "shared_buffers": "32MB",
    "max_wal_size": "128MB",
    "timezone": "UTC",
    "log_min_messages": "fatal",
}
_USER = "recon_props"
#: Another process may take a free port before the server does.
_ATTEMPTS = 5


def programs() -> Path | None:
    """The folder of `initdb` and `postgres`: the one on the PATH, or else the newest."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    folders = [
        f for place in _USUAL_PLACES for f in glob.glob(place) if shutil.which("initdb", path=f)
    ]
    folders.sort(key=lambda folder: [int(number) for number in re.findall(r"\d+", folder)])
    return Path(folders[-1]) if folders else None


@contextmanager
def running() -> Iterator[tuple[Address, Address]]:
    """The address for ledgers, by TCP with a password; and ours, by a socket that is faster."""
    if (folder := programs()) is None:
        raise CannotRun(
            "sandbox.postgres_url() needs PostgreSQL, and its programs are not on this machine.\n"
            "Install it (apt-get install postgresql, or brew install postgresql), or set "
            "RECON_PROPS_POSTGRES to the URL of a server on which we may create databases."
        )
    owner = _owner()
    # A socket's path must be short, and the server's user must be able to reach it.
    parent = "/tmp" if owner or len(tempfile.gettempdir()) > 60 else None
    with tempfile.TemporaryDirectory(prefix="recon-props-pg-", dir=parent) as home:
        password = secrets.token_hex(16)
        Path(home, "password").write_text(password)
        for path in (home, f"{home}/password") if owner else ():
            os.chown(path, owner["user"], owner["group"])
        env = {name: value for name, value in os.environ.items() if not name.startswith("PG")}
        how: dict[str, Any] = {"cwd": home, "env": env | {"LC_ALL": "C"}, **owner}
        made = subprocess.run(
            [
                *(folder / "initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "-D", "data"),
                *("-U", _USER, "--pwfile=password", "--auth-local=trust", "--auth-host=md5"),
            ],
            capture_output=True,
            text=True,
            **how,
        )
        if made.returncode:
            raise _failed("initdb", made.stderr)
        with _server(
            folder, Address(home, 0, _USER, password, "postgres", private=True), how
        ) as address:
            yield replace(address, host="127.0.0.1"), address


def _owner() -> dict[str, Any]:
    """PostgreSQL does not run as root."""
    if os.geteuid():
        return {}
    user = pwd.getpwnam("nobody")
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


@contextmanager
def _server(folder: Path, address: Address, how: dict[str, Any]) -> Iterator[Address]:
    log = Path(address.host, "log")
    for _ in range(_ATTEMPTS):
        with socket.create_server(("127.0.0.1", 0)) as free:
            address = replace(address, port=free.getsockname()[1])
        command = [f"{folder}/postgres", "-D", "data", "-k", address.host, "-p", str(address.port)]
        command += [f"--{name}={value}" for name, value in SETTINGS.items()]
        with log.open("wb") as out, subprocess.Popen(command, stdout=out, stderr=out, **how) as run:
            try:
                if _comes_up(run, address):
                    yield address
                    return
            finally:
                run.send_signal(signal.SIGQUIT)
    raise _failed("postgres", log.read_text(errors="replace"))


def _comes_up(server: subprocess.Popen[bytes], address: Address) -> bool:
    while server.poll() is None:
        try:
            log_in(address).socket.close()
            return True
        except (OSError, ServerError):
            time.sleep(0.01)
    return False


def _failed(program: str, output: str) -> CannotRun:
    return CannotRun(
        f"A private PostgreSQL cluster could not be started. {program} said:\n{output.strip()}\n"
        "Repair that installation, or set RECON_PROPS_POSTGRES to the URL of a server."
    )
