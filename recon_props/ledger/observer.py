"""Reads the ledger through its own `balance` and `entries`, and makes views of it."""

from __future__ import annotations

from decimal import Decimal
from inspect import isawaitable
from itertools import compress, count
from operator import is_not
from types import CoroutineType
from typing import Any

from recon_props.engine.aside import WouldWait
from recon_props.engine.drivers.activity import ACTIVITY
from recon_props.engine.scheduler import Simulation
from recon_props.engine.tasks import finish
from recon_props.errors import CannotRun
from recon_props.ledger.adapter import Raised, defined_at
from recon_props.ledger.history import History
from recon_props.ledger.journal import BadValue, Journal, exact
from recon_props.ledger.script import ZERO
from recon_props.ledger.view import View

_WAY_OUT = {
    "balance": "Return a Decimal for every open account, and Decimal(0) for one with no postings.",
    "entries": "Return Entry(key, [Leg(account, side, amount), ...], recorded_at) objects.",
}


class Observer:
    def __init__(self, sim: Simulation, ledger: Any, history: History) -> None:
        self.sim = sim
        self.ledger = ledger
        self.history = history
        script = self.script = history.script
        self.journal = Journal(script) if script.abilities.has("entries") else None
        #: What is read: each account, then `None` for the journal.
        self._subjects: list[str | None] = [*script.ids, None] if self.journal else [*script.ids]
        #: The latest reading of each, or `None` where it was hidden.
        self.reading: list[Any] = []
        self._given: list[Any] = [None] * len(script.ids)
        self._amounts = self._given
        self._hidden = len(script.ids)
        #: The lock that a read always takes first: while it is held, there is no need to try.
        self._doors: dict[str | None, object] = {}
        #: The first read that raised, and what.
        self.error: tuple[str, Raised] | None = None
        self._version: int | None = None

    @property
    def is_current(self) -> bool:
        """A reading that came wholly from a database stands until something is committed."""
        return self._version == ACTIVITY.version

    async def read(self) -> None:
        ledger, sim = self.ledger, self.sim
        doors = self._doors if sim.blind_while is None else None  # else its one door is open
        reading: list[Any] = []
        self.error = self._version = None
        statements = ACTIVITY.reads
        version = ACTIVITY.version if statements else None
        for subject in self._subjects:
            if doors and sim.is_shut(doors.get(subject)):
                value = None
            else:
                try:
                    value = ledger.entries() if subject is None else ledger.balance(subject)
                    if type(value) is not Decimal:
                        if type(value) is CoroutineType and sim.loop is not None:
                            value = await value
                        elif type(value) is not list and isawaitable(value):
                            value = await finish(value)
                        if type(value) is not Decimal:
                            value = await self._completed(subject, value)
                except WouldWait as wait:
                    value = None
                    if wait.door is not None:
                        self._note_door(subject, wait.door)
                except Exception as error:
                    value = self._failed(subject, error)
            reading.append(value)
            if version is not None:
                if value is None or (ACTIVITY.reads == statements and value is not ZERO):
                    version = None
                statements = ACTIVITY.reads
        self.reading, self._version = reading, version

    async def _completed(self, subject: str | None, value: Any) -> Any:
        if value is None:
            raise BadValue("None")
        if subject is not None:
            return exact(value) if isawaitable(value) else value  # that refuses it, and closes it
        return [entry async for entry in value] if hasattr(value, "__aiter__") else list(value)

    def forget_doors(self) -> None:
        """At rest no lock may be held, so every read is really tried."""
        self._doors = {}

    @property
    def _peeks(self) -> bool:
        """Only such a reader is sure not to be the one that holds the door shut."""
        return self.sim.bystander is not None and self.sim.bystander.actor.peeking

    def _note_door(self, subject: str | None, door: object) -> None:
        doors, script = self._doors, self.script
        if doors.get(subject) is door:
            return
        doors.update(dict.fromkeys(self._subjects if script.has_one_door else [subject], door))
        if len(doors) == len(self._subjects) and len(set(doors.values())) == 1 and self._peeks:
            script.has_one_door = True
            self.sim.blind_while = door

    def _failed(self, subject: str | None, error: Exception) -> Decimal | None:
        if subject is not None and self.script.index[subject] >= len(self.script.opened):
            return ZERO  # a ghost holds nothing, unless the ledger opened it unasked
        read = "entries()" if subject is None else f"balance({subject!r})"
        self.error = self.error or (read, Raised.of(error))
        return None

    def view(self, at_rest: bool) -> View:
        """The latest reading, as a view."""
        script, journal, given = self.script, self.journal, self.reading
        if journal is not None:
            given = given[:-1]
        amounts, method = self._amounts.copy(), "balance"
        changed = [*compress(count(), map(is_not, given, self._given))]
        try:
            if at_rest and self.error is not None and self.error[1].kind == BadValue.__name__:
                method = self.error[0].partition("(")[0]
                raise BadValue(self.error[1].message)
            for index in changed:
                if amounts[index] is None:
                    self._hidden -= 1
                value = amounts[index] = given[index]
                if value is None:
                    self._hidden += 1
                elif type(value) is not Decimal or not value.is_finite():
                    amounts[index] = exact(value)
            method = "entries"
            if journal is not None and self.reading[-1] is not None:
                journal.update(self.reading[-1])
            else:
                journal = None
        except BadValue as bad:
            where = defined_at(getattr(self.ledger, method))
            raise CannotRun(f"{where}: {method} returned {bad}.\n{_WAY_OUT[method]}") from None
        self._given, self._amounts = given, amounts
        if len(script.opened) < len(script.ids):
            amounts = self._with_ghosts(amounts)
        whole, lagging = not self._hidden, not at_rest and self.sim.threads > 0
        return View(
            self.ledger, at_rest, self.history, given, amounts, whole, journal, lagging, changed
        )

    def _with_ghosts(self, amounts: list[Any]) -> list[Any]:
        """A ledger that opens an account unasked cannot know which side we take as normal."""
        amounts = amounts.copy()
        low, _ = self.history.bounds()
        for index in range(len(self.script.opened), len(amounts)):
            if amounts[index]:
                amounts[index] = abs(amounts[index]) * (-1 if low[index] < 0 else 1)
        return amounts
