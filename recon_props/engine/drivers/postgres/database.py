"""The sandbox's PostgreSQL databases: how they are got, and how they are known again."""

from __future__ import annotations

import atexit
import json
import os
import resource
import select
import socket
import subprocess
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from typing import IO, Any

from recon_props.engine.drivers import guard
from recon_props.engine.drivers.caller import outside
from recon_props.engine.drivers.postgres.login import Address, log_in
from recon_props.engine.drivers.postgres.snapshot import Snapshot
from recon_props.engine.drivers.postgres.spares import Spares
from recon_props.engine.drivers.postgres.wire import ServerError
from recon_props.engine.drivers.restorable import Restorable
from recon_props.errors import CannotRun

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_DESCRIPTORS = 8192
#: Rows may be locked in the order of their ids, so the ids that the server draws must repeat.
_SEEDED_IDS = """
ALTER FUNCTION pg_catalog.gen_random_uuid() RENAME TO gen_unseeded_uuid;
CREATE SCHEMA recon_props;
CREATE SEQUENCE recon_props.uuids;
CREATE FUNCTION pg_catalog.gen_random_uuid() RETURNS uuid LANGUAGE sql AS $$
  SELECT overlay(overlay(md5(nextval('recon_props.uuids')::text) PLACING '4' FROM 13)
                 PLACING '8' FROM 17)::uuid $$
"""


class Database(Restorable):
    def __init__(self, public: Address, direct: Address, shared: str | None) -> None:
        self.public = public
        self.admin = log_in(direct)
        self.spares = Spares(direct, shared)
        #: Has a statement been seen that locks a whole table, so that plain reads may wait?
        self.locks_tables = False
        self.schema_changed = False
        superuser = self.admin.query("SHOW is_superuser") == [["on"]]
        self.admin.query(f"ALTER DATABASE {direct.database} SET synchronous_commit = off")
        if superuser:  # we find deadlocks ourselves, so that the victim is always the same
            self.admin.query(f"ALTER DATABASE {direct.database} SET deadlock_timeout = '1h'")
            with suppress(ServerError):
                self.admin.query(_SEEDED_IDS)
        self._snapshot = Snapshot(self.admin, superuser)
        super().__init__()

    def remember(self) -> None:
        self._carefully(self._snapshot.take)

    def restore(self) -> None:
        self._carefully(lambda: self._snapshot.restore(self.schema_changed))

    def _carefully(self, work: Callable[[], None]) -> None:
        for prepare in BEFORE_RESET:
            prepare()
        try:
            work()
        except (ServerError, OSError) as error:
            raise CannotRun(
                f"The sandbox's database could not be put back as the import left it: {error}.\n"
                "Create and alter tables when the adapter is imported, and commit that."
            ) from None
        self.schema_changed = False


#: Ends the transactions that would be in the way of a reset.
BEFORE_RESET: list[Callable[[], None]] = []
DATABASES: dict[str, Database] = {}


def url(name: str, at_import: bool) -> str:
    with outside():
        if name not in DATABASES:
            DATABASES[name] = _create()
        DATABASES[name].asked_for(at_import)
    return DATABASES[name].public.url


def target(options: Mapping[str, Any]) -> Database | None:
    """The sandbox's database that libpq's `options` name. A ledger may name no other."""

    def given(name: str, variable: str) -> str:
        return str(options.get(name) or os.environ.get(variable, ""))

    host = given("hostaddr", "PGHOSTADDR") or given("host", "PGHOST")
    port, name = given("port", "PGPORT") or "5432", given("dbname", "PGDATABASE")
    for database in DATABASES.values():
        ours = database.public
        same_host = host == ours.host or (host in _LOOPBACK and ours.host in _LOOPBACK)
        if same_host and (port, name) == (str(ours.port), ours.database):
            return database
    if guard.is_ledger():
        guard.refuse_server(f"{host or 'localhost'}:{port}/{name}")
    return None


def _create() -> Database:
    keeper = _keeper()
    assert keeper.stdin is not None and keeper.stdout is not None
    with suppress(BrokenPipeError):
        keeper.stdin.write(b"\n")
    while not _has_answered(keeper.stdout):
        pass
    answer = json.loads(keeper.stdout.readline() or '{"error": "PostgreSQL did not start."}')
    if "error" in answer:
        _keeper.cache_clear()
        raise CannotRun(answer["error"])
    public, direct = Address(**answer["public"]), Address(**answer["direct"])
    for address in (public, direct):
        if address.host.startswith("/"):
            guard.SERVERS.append(address.socket_path)
        else:
            found = socket.getaddrinfo(address.host, address.port)
            guard.SERVERS.extend(entry[4][:2] for entry in found)
    return Database(public, direct, answer["shared"])


def _has_answered(pipe: IO[bytes]) -> bool:
    """A call for each look shows the watchdog that this thread is not stuck."""
    poll = select.poll()
    poll.register(pipe, select.POLLIN)
    return bool(poll.poll(200))


@cache
def _keeper() -> subprocess.Popen[bytes]:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < _DESCRIPTORS:  # a connection takes three
        wanted = _DESCRIPTORS if hard < 0 else min(hard, _DESCRIPTORS)
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    # In a session of its own, Ctrl-C does not reach it: it cleans up when its input ends.
    keeper = subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.keeper"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        bufsize=0,
        start_new_session=True,
    )
    atexit.register(_dismiss, keeper, os.getpid())
    return keeper


def _dismiss(keeper: subprocess.Popen[bytes], owner: int) -> None:
    if os.getpid() == owner:
        with suppress(subprocess.TimeoutExpired):
            keeper.communicate(timeout=10)
