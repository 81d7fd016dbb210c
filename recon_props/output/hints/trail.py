"""What the ledger's code did in one schedule, line by line: the evidence for a hint."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from recon_props.engine.drivers.statements import BEGIN, COMMIT, LOCK, ROLLBACK, Statement
from recon_props.output.hints.source import Code
from recon_props.output.results import Line

RAN, SQL, RETURNED, BOUND, RAISED, FAULT = "ran", "sql", "returned", "bound", "raised", "fault"


@dataclass(frozen=True, slots=True)
class Access:
    """A read or a write of one attribute, one item, or with no `key`, a whole container."""

    #: An object's address, or a table's name.
    thing: int | str
    key: str | int | None
    #: As the source spells it.
    name: str
    account: str | None
    writes: bool
    #: Is it an account's, or a container of accounts?
    money: bool
    #: Is it a write that leaves the value as it was, as `+= 0` does?
    idle: bool = False

    def meets(self, other: Access) -> bool:
        keys = self.key, other.key
        return self.thing == other.thing and (None in keys or self.key == other.key)

    def __str__(self) -> str:
        return self.account or self.name


@dataclass(frozen=True, slots=True)
class Frame:
    #: Tells one call of a function from another.
    call: int
    function: str
    line: Line
    code: Code
    #: The accounts that it was called with.
    accounts: tuple[str, ...]
    #: Was it given SQL to pass on? Is it a generator, as a context manager is?
    relays: bool
    yields: bool


@dataclass(frozen=True, slots=True, eq=False)
class Job:
    """One call of the ledger, whichever threads and tasks worked on it."""

    client: str
    key: str | None
    outcome: str | None
    fault: str | None
    funds: bool
    #: The number of the first job that asked for the same posting.
    posting: int | None


@dataclass(frozen=True, slots=True, eq=False)
class Event:
    tick: int
    kind: str
    actor: str
    #: The job's number; `None` for opening an account, and for the observer's reads.
    job: int | None
    #: The step of the race, from 1; 0 outside it.
    step: int
    #: The innermost first.
    stack: tuple[Frame, ...]
    locked: bool
    accesses: tuple[Access, ...] = ()
    #: What was returned or bound, the name of an exception or a fault, or who sent the SQL.
    value: object = None
    statement: Statement | None = None

    @property
    def code(self) -> Code:
        return self.stack[0].code

    @property
    def frames(self) -> tuple[Frame, ...]:
        """The stack, without the helpers through which every SQL statement passes."""
        controls = self.kind == FAULT or (self.statement is not None and self.statement.controls)
        for depth, frame in enumerate(self.stack):
            if self.kind == RAN or not (frame.relays or (controls and frame.yields)):
                return self.stack[depth:]
        return self.stack

    @property
    def line(self) -> Line:
        return self.frames[0].line

    @property
    def commits(self) -> bool:
        return self.statement is not None and self.statement.kind == COMMIT

    @property
    def begins(self) -> bool:
        sql = self.statement
        return sql is not None and sql.controls and sql.kind in (BEGIN, LOCK)

    @property
    def rolls_back(self) -> bool:
        return self.statement is not None and self.statement.kind == ROLLBACK

    def within(self, kind: type[ast.AST]) -> bool:
        return self.kind == RAN and isinstance(self.code.node, kind)


@dataclass(frozen=True)
class Trail:
    events: Sequence[Event]
    jobs: Sequence[Job]
    #: The first tick after the check had failed.
    broken: int
    is_async: bool
    #: Does it reach as far as the failure?
    whole: bool

    @cached_property
    def before(self) -> list[Event]:
        return [event for event in self.events if event.tick < self.broken]

    @cached_property
    def _shared(self) -> set[int | str]:
        """What more than one job touched, and so is no local variable's."""
        first: dict[int | str, int | None] = {}
        return {
            access.thing
            for event in self.events
            for access in event.accesses
            if first.setdefault(access.thing, event.job) != event.job or event.kind == SQL
        }

    def reads(self, event: Event) -> list[Access]:
        return [a for a in event.accesses if not a.writes and a.thing in self._shared]

    def writes(self, event: Event) -> list[Access]:
        return [a for a in event.accesses if a.writes and a.thing in self._shared]

    def moves_money(self, event: Event) -> bool:
        return any(access.money for access in self.writes(event))

    @cached_property
    def _by_job(self) -> dict[int | None, list[Event]]:
        grouped: dict[int | None, list[Event]] = {}
        for event in self.events:
            grouped.setdefault(event.job, []).append(event)
        return grouped

    def of(self, job: int | None) -> list[Event]:
        return self._by_job.get(job, [])

    def begun(self) -> list[tuple[Job, list[Event]]]:
        """The jobs that had begun when the check failed, with their events, the latest first."""
        ran = [(job, self.of(number)) for number, job in enumerate(self.jobs)]
        return [pair for pair in reversed(ran) if pair[1] and pair[1][0].tick < self.broken]

    def who(self, event: Event) -> str:
        return event.actor if event.job is None else self.jobs[event.job].client


def last(events: Iterable[Event]) -> Event | None:
    return max(events, key=lambda event: event.tick, default=None)


def first(events: Iterable[Event]) -> Event | None:
    return next(iter(events), None)


def parting(one: Event, other: Event) -> tuple[Line, Line]:
    """The two lines, in the innermost call that both events are under, that led to them."""
    calls = {frame.call: frame for frame in other.frames}
    for frame in one.frames:
        if frame.call in calls and frame.line != calls[frame.call].line:
            return frame.line, calls[frame.call].line
    return one.frames[-1].line, other.frames[-1].line


class Pointer:
    """Spells the lines that a hint names, and remembers them."""

    def __init__(self) -> None:
        self._lines: list[Line] = []
        #: The files of the last line named and of its caller. Two leave `:30` unclear.
        self._paths: set[str] = set()

    def __call__(self, line: Line, via: Line | None = None) -> str:
        text = f":{line.number}" if self._paths == {line.path} else line.where
        self._lines.append(line)
        self._paths = {line.path}
        if via is not None and via != line:
            text += f" (from {self(via)})"
            self._paths.add(line.path)
        return text

    @property
    def lines(self) -> tuple[Line, ...]:
        return tuple(dict.fromkeys(self._lines))
