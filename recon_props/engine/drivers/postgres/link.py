"""One connection of the ledger's: each request passes a point and the faults on its way out."""

from __future__ import annotations

import re
from collections.abc import Callable

from recon_props.engine import faults
from recon_props.engine.drivers.activity import ACTIVITY
from recon_props.engine.drivers.caller import Caller, Holder
from recon_props.engine.drivers.postgres import waits, wire
from recon_props.engine.drivers.postgres.database import Database
from recon_props.engine.drivers.postgres.requests import Request, Requests
from recon_props.engine.drivers.postgres.wire import FAILED, IDLE, IN_TRANSACTION, Backend, Reply
from recon_props.engine.drivers.statements import (
    BEGIN,
    COMMIT,
    READ,
    ROLLBACK,
    SCHEMA,
    SETTING,
    Statement,
    parse,
)
from recon_props.errors import CannotRun

_FAILURES = {
    faults.WRITE_ERROR: ("53100", "could not extend file: No space left on device"),
    faults.COMMIT_LANDED: ("08007", "timed out waiting for the result of the commit"),
    faults.COMMIT_LOST: ("08007", "timed out waiting for the result of the commit"),
}
_TIMEOUT = re.compile(r"(lock|statement)_timeout\W+(?:to\W+)?(\d+)\s*(ms|s|min)?", re.IGNORECASE)
_OWN_SHARE = 0.6
_SECONDS = {"s": 1.0, "min": 60.0}


class Link(Holder):
    def __init__(self, database: Database, backend: Backend) -> None:
        super().__init__()
        self.database = database
        self.backend = backend
        self.requests = Requests()
        #: Tells the driver that its transaction is over.
        self.roll_back: Callable[[], None] = lambda: None
        #: The session's own limit on waiting: seconds, and "lock" or "statement".
        self.timeout: tuple[float, str] | None = None
        self._local_timeout = False
        #: Have statements run since the last Sync, outside any transaction block?
        self.in_pipeline = False
        #: Has its transaction run a statement that others can notice?
        self._begun = False
        #: The statement whose point was passed when it was prepared, and in which step.
        self._announced: tuple[Statement, int] | None = None
        #: The driver has had an error, and expects no answer before its next Sync.
        self._discarding = False
        #: May it hold an advisory lock, which outlives a transaction?
        self.holds_advisory = False
        self._note_timeout(backend.startup.decode())
        waits.LINKS[backend.pid] = self
        ACTIVITY.own_share = _OWN_SHARE

    async def serve(self, caller: Caller) -> bytes:
        """The replies to all that the driver has sent."""
        replies = b""
        try:
            while (request := self.requests.take()) is not None:
                replies += await self._answer(request, caller)
        except OSError as error:
            lost = CannotRun(f"The connection to the sandbox's PostgreSQL was lost: {error}.")
            raise lost from None
        if self.requests.terminated:
            self.close()
        return replies

    async def _answer(self, request: Request, caller: Caller) -> bytes:
        backend, statement = self.backend, request.statement
        if self._discarding:
            self._discarding = request.answers is not None
            return b"" if self._discarding else wire.ready_message(backend.status)
        await self._pause(request, caller)
        self.used_by(caller)
        self._note(request)
        status = backend.status
        alone = status == IDLE and request.answers is None
        commits = self.wrote and status != FAILED if statement.kind == COMMIT else alone
        fault = caller.fault(statement, commits) if request.runs and status != FAILED else None
        if caller.abandoned and statement.kind not in (ROLLBACK, SETTING):
            reply = self.fail(request, "57P01", "the schedule is over")
        elif fault in (faults.WRITE_ERROR, faults.COMMIT_LOST):
            reply = self.fail(request, *_injected(fault))
        else:
            reply = await waits.exchange(self, request, caller)
            if fault is not None and not reply.error:
                reply = self.error_reply(request, wire.error_message(*_injected(fault)))
        if self._ended(request, reply) and statement.kind != ROLLBACK:
            await caller.hear_back()
        return reply.data

    async def _pause(self, request: Request, caller: Caller) -> None:
        """Preparing takes a snapshot, and drivers cache it: so it shares the statement's step."""
        statement, kind = request.statement, request.statement.kind
        if kind in (SETTING, BEGIN) or (kind in (COMMIT, ROLLBACK) and not self._begun):
            return
        self._begun = True
        if caller.races and caller.actor is not None:
            sim = caller.actor.sim
            if self._announced != (statement, len(sim.trace)):
                await caller.pause(statement)
            self._announced = None if request.runs else (statement, len(sim.trace))

    def _note(self, request: Request) -> None:
        statement, database = request.statement, self.database
        if statement.kind != READ:
            self.holds_advisory |= statement.calls or "advisory_lock" in statement.lower
            database.touched |= statement.writes
            database.schema_changed |= statement.kind == SCHEMA or statement.lower.startswith("do ")
            database.locks_tables |= statement.lower.startswith("lock ")
            if statement.kind == SETTING and request.runs:
                self._note_timeout(request.sql)

    def _note_timeout(self, text: str) -> None:
        """The server would count real time, so we count for it."""
        if found := _TIMEOUT.search(text):
            seconds = int(found[2]) * _SECONDS.get((found[3] or "").lower(), 0.001)
            self.timeout = (seconds, found[1].lower()) if seconds else None
            self._local_timeout = " local " in text.lower()

    def _ended(self, request: Request, reply: Reply) -> bool:
        """Note what a request did. Has it ended a transaction that wrote?"""
        backend, statement = self.backend, request.statement if request.runs else parse("")
        unsynced = request.answers is not None
        if unsynced and statement.controls and statement.kind != SETTING and not reply.error:
            backend.status = IN_TRANSACTION if statement.kind == BEGIN else IDLE
        self._discarding = unsynced and bool(reply.error)
        self.in_pipeline = unsynced and not reply.error and (self.in_pipeline or request.runs)
        if self._discarding and backend.skipping:
            backend.command()
        is_open = backend.status != IDLE or self.in_pipeline
        if not is_open:
            self._begun = False
            if self._local_timeout:
                self.timeout, self._local_timeout = None, False
        ended = self.ran(statement, is_open)
        if not is_open or reply.error or statement.controls or "unlock" in statement.lower:
            waits.released(self)
        return ended

    @property
    def may_hold_locks(self) -> bool:
        return self.backend.status != IDLE or self.in_pipeline or self.holds_advisory

    def fail(self, request: Request, code: str, text: str) -> Reply:
        return self.fail_with(request, wire.error_message(code, text))

    def fail_with(self, request: Request, error: bytes) -> Reply:
        """Leave the session as it would be had `request` ended in this error."""
        ends = request.statement.kind == COMMIT
        self.backend.command("ROLLBACK" if ends else "SELECT 'an injected error'::integer")
        return self.error_reply(request, error)

    def error_reply(self, request: Request, error: bytes) -> Reply:
        ready = wire.ready_message(self.backend.status) if request.answers is None else b""
        return Reply(error + ready, error)

    def end_transaction(self) -> None:
        if self.backend.status != IDLE:
            self.roll_back()
        if self.backend.status != IDLE or self.in_pipeline or self.backend.skipping:
            self.backend.command("ROLLBACK")
        if self.holds_advisory:
            self.backend.command("SELECT pg_advisory_unlock_all()")
        self.forget_schedule()
        self.in_pipeline = self.holds_advisory = self._begun = False
        self._announced = None

    def close(self) -> None:
        if waits.LINKS.get(self.backend.pid) is self:
            self.roll_back = lambda: None
            try:
                waits.withdraw(self)
                self.end_transaction()
                self.database.spares.give_back(self.backend, sound=True)
            except OSError:
                self.database.spares.give_back(self.backend, sound=False)
            del waits.LINKS[self.backend.pid]
            waits.released(self)


def _injected(fault: str) -> tuple[str, str]:
    code, text = _FAILURES[fault]
    return code, f"{text} (injected {fault})"
