"""Statements that meet a lock. The server says who is in whose way; we decide who goes on.

Statements that the server wakes together race each other, so only one at a time really waits
there: that one goes on with its old snapshot, as some bugs need. Meanwhile any other runs under
a savepoint, and if it blocks it is cancelled, and sent again when its way may be clear.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from recon_props.engine.drivers.activity import ACTIVITY
from recon_props.engine.drivers.caller import Caller
from recon_props.engine.drivers.postgres.requests import Request
from recon_props.engine.drivers.postgres.wire import (
    FAILED,
    IDLE,
    IN_TRANSACTION,
    Reply,
    error_message,
)
from recon_props.engine.drivers.statements import BEGIN, COMMIT, READ, ROLLBACK, SETTING

if TYPE_CHECKING:
    from recon_props.engine.drivers.postgres.link import Link

#: Seconds of silence after which we ask whether a statement is blocked: at first, and at most.
_FIRST_LOOK, _LAST_LOOK = 0.0004, 0.02
#: Parked statements that a release wakes. The rest would only block again, so they queue.
_WOKEN = 2
_SAVE, _RELEASE = "SAVEPOINT recon_props", "RELEASE recon_props"
_UNDO = "ROLLBACK TO recon_props"
_DEADLOCK = ("40P01", "deadlock detected")
_TIMEOUT_CODES = {"lock": "55P03", "statement": "57014"}
_CANCELLED = ("57014", "canceling statement due to user request")

#: Each open connection, by the pid of its server process.
LINKS: dict[int, Link] = {}


@dataclass(eq=False)
class _Wait:
    caller: Caller
    blockers: list[Link]
    #: Is its statement waiting in the server?
    real: bool
    reply: Reply | None = None
    #: Links behind which it only queues.
    behind: list[Link] = field(default_factory=list)


#: In order of arrival.
_waits: dict[Link, _Wait] = {}


async def exchange(link: Link, request: Request, caller: Caller) -> Reply:
    backend = link.backend
    while True:
        cautious = _must_not_wait(link, request, caller)
        saved = cautious and backend.status == IN_TRANSACTION
        rehearsed = saved and request.statement.kind == COMMIT
        if rehearsed:  # a COMMIT that is cancelled is lost, so try its deferred checks first
            backend.begin_command(_SAVE, "SET CONSTRAINTS ALL IMMEDIATE")
        else:
            if saved:
                backend.command(_SAVE)
            backend.send(request.data, request.answers)
        outcome = _outcome(link, caller)
        if not isinstance(outcome, Reply):
            if not cautious:
                return await _wait_in_server(link, request, _Wait(caller, outcome, real=True))
            _cancel(link)
            backend.command(*([_UNDO, _RELEASE] if saved else []), closing=request.prepares)
            if (failure := await _wait(link, _Wait(caller, outcome, real=False))) is not None:
                return link.fail(request, *failure)
        elif saved and outcome.error:  # it must fail the transaction, not just our savepoint
            backend.command(_UNDO, _RELEASE)
            return link.fail_with(request, outcome.error)
        elif rehearsed:
            backend.send(request.data, request.answers)
            if isinstance(outcome := _outcome(link, caller), Reply):
                return outcome
            return await _wait_in_server(link, request, _Wait(caller, outcome, real=True))
        else:
            if saved:
                backend.command(_RELEASE)
            return outcome


def _must_not_wait(link: Link, request: Request, caller: Caller) -> bool:
    """Should a statement that blocks be taken back? Only one that can be sent again may be."""
    if not (_waits or link.timeout or caller.observes):
        return False
    statement, status = request.statement, link.backend.status
    if statement.kind in (SETTING, BEGIN, ROLLBACK) or status == FAILED:
        return False
    if statement.kind == READ and not link.database.locks_tables:
        return False
    if (statement.controls and statement.kind != COMMIT) or statement.lower.startswith("copy"):
        return False
    if status == IDLE and link.in_pipeline:
        return False
    return bool(link.timeout) or caller.observes or any(wait.real for wait in _waits.values())


def _outcome(link: Link, caller: Caller) -> Reply | list[Link]:
    """The reply to what was sent, or else the connections that block it."""
    backend, patience = link.backend, _FIRST_LOOK
    if caller.actor is None:
        return backend.whole_reply()
    while (reply := backend.reply(patience)) is None:
        if any(other.may_hold_locks for other in LINKS.values() if other is not link):
            rows = link.database.admin.query(f"SELECT unnest(pg_blocking_pids({backend.pid}))")
            if blockers := {int(row[0]) for row in rows} & LINKS.keys():
                # Pids differ from run to run, and the order of what follows must not.
                return sorted((LINKS[pid] for pid in blockers), key=_number)
        patience = min(2 * patience, _LAST_LOOK)
    return reply


def _number(link: Link) -> int:
    return link.actor.number if link.actor else 0


async def _wait_in_server(link: Link, request: Request, wait: _Wait) -> Reply:
    failure = await _wait(link, wait)
    if wait.reply is not None:
        return wait.reply
    assert failure is not None
    if not (reply := _cancel(link)).error:
        return reply
    if link.backend.skipping:
        link.backend.command()
    return link.error_reply(request, error_message(*failure))


async def _wait(link: Link, wait: _Wait) -> tuple[str, str] | None:
    """Until the way may be clear; or else the error with which the statement ends."""
    caller, timeout = wait.caller, link.timeout
    _waits[link] = wait
    try:
        while wait.reply is None:
            if _closes_cycle(link):
                return _DEADLOCK
            woken = await caller.wait(wait.blockers[0], timeout and timeout[0])
            if wait.reply is None and caller.hurried:
                return _CANCELLED
            if not woken and timeout and wait.blockers:
                return _TIMEOUT_CODES[
                    timeout[1]
                ], f"canceling statement due to {timeout[1]} timeout"
            if not wait.real:
                break
        return None
    finally:
        _waits.pop(link, None)


def _closes_cycle(link: Link) -> bool:
    seen, pending = set(), list(_waits[link].blockers)
    while pending:
        if (blocker := pending.pop()) is link:
            return True
        if blocker not in seen and blocker in _waits:
            seen.add(blocker)
            pending += _waits[blocker].blockers
    return False


def _cancel(link: Link) -> Reply:
    link.database.admin.query(f"SELECT pg_cancel_backend({link.backend.pid})")
    return link.backend.whole_reply()


def withdraw(link: Link) -> None:
    """Take back a statement whose caller is gone."""
    if (wait := _waits.pop(link, None)) is not None and wait.real and wait.reply is None:
        wait.reply = _cancel(link)


def released(holder: Link) -> None:
    """`holder` may have let go of locks. Find out what comes of it, before anyone takes a step."""
    woken: list[Link] = []
    for link, wait in list(_waits.items()):
        if holder not in wait.blockers and holder not in wait.behind:
            continue
        if wait.real:
            _go_on(link, wait)
        elif wait.caller.observes or len(woken) < _WOKEN:
            wait.blockers, wait.behind = [], []
            wait.caller.wake()
            woken += [] if wait.caller.observes else [link]
        else:
            if wait.blockers:
                wait.caller.wake_when_idle()
            wait.blockers, wait.behind = [], woken[:]


def _go_on(link: Link, wait: _Wait) -> None:
    outcome = _outcome(link, wait.caller)
    if outcome == wait.blockers:
        return
    if isinstance(outcome, Reply):
        wait.reply, wait.blockers = outcome, []
        ACTIVITY.version += link.backend.status == IDLE
    else:
        wait.blockers = outcome
    if wait.reply is not None or _closes_cycle(link):
        wait.caller.wake()
    if link.backend.status != IN_TRANSACTION:
        released(link)
    else:  # those that waited behind it for the row now wait for its transaction, or for nothing
        for other in _waits.values():
            if link in other.blockers and not other.real:
                other.behind, other.blockers = [link], []
                other.caller.wake_when_idle()
