"""What a client does: it sends its orders, meets their faults, and notes each answer.

These are coroutines so that one text serves both kinds of adapter; for a threaded one they
never suspend.
"""

from __future__ import annotations

from asyncio import CancelledError, current_task
from collections.abc import Coroutine, Sequence
from inspect import isawaitable
from types import CoroutineType
from typing import Any

from recon_props.engine.actors import Actor
from recon_props.engine.faults import CANCEL, Plan
from recon_props.engine.scheduler import Simulation
from recon_props.engine.sites import Site
from recon_props.engine.tasks import finish, next_step, wait_for_wake
from recon_props.errors import CannotRun
from recon_props.ledger.adapter import Raised
from recon_props.ledger.contract import Rejected
from recon_props.ledger.history import ACKNOWLEDGED, LOST, REFUSED, UNKNOWN, Attempt, History
from recon_props.ledger.scenario import DUPLICATE, LOST_REQUEST, ResultOf
from recon_props.ledger.script import Order, Posting

_NEXT = Site("", 0, "its next operation")
#: Calls that do not overlap lie this far apart, so that even stamps in seconds tell them apart.
SECONDS_BETWEEN_CALLS = 1.0
#: Shared by the calls that meet no fault, and never changed.
_NO_FAULT = Plan()


class Clients:
    def __init__(self, sim: Simulation, ledger: Any, history: History) -> None:
        self.sim = sim
        self.ledger = ledger
        self.history = history
        self.script = history.script
        #: The last attempt of each named operation that has ended.
        self._ended: dict[str, Attempt | None] = {}
        self._waiting: dict[str, list[Actor]] = {}
        #: Should calls that meet no fault count the places where one could strike?
        self.surveys = False

    async def perform(self, orders: Sequence[Order]) -> None:
        actor = self.sim.current
        for order in orders:
            if order is not orders[0]:
                await next_step(actor, _NEXT)
            for name in order.needs:
                if name not in self._ended:
                    self._waiting.setdefault(name, []).append(actor)
                    await wait_for_wake(actor, name)
            operation = order.operation
            plain = operation.legs and order.posting not in self.history.by_posting
            attempt = await (self.send(actor, order) if plain else self._obey(actor, order))
            if attempt and attempt.fault == DUPLICATE:
                await next_step(actor, _NEXT)
                await self.send(actor, order, faulty=False)
            if operation.key in self.script.awaited and operation.kind != "reverse":
                self._ended[operation.key] = attempt
                for waiter in self._waiting.pop(operation.key, ()):
                    self.sim.wake(waiter)

    async def _obey(self, actor: Actor, order: Order) -> Attempt | None:
        posting, history = order.posting, self.history
        if posting is None:
            results = [self._ended[name] for name in order.needs]
            if any(result is None or result.outcome != ACKNOWLEDGED for result in results):
                return None
            return await self.send(actor, order)
        if posting.undoes is not None and ACKNOWLEDGED not in history.outcomes(posting.undoes):
            return None
        never_happened = False
        if order.operation.kind == "recover" and self.script.abilities.has("lookup"):
            # What a cancelled call had shielded may still be going on.
            sent = history.by_posting.get(posting, ())
            settled = all(attempt.outcome and attempt.fault != CANCEL for attempt in sent)
            asked = history.begin(order, None, actor.number, self._harmless())
            await self._call(actor, asked, "lookup", (posting.key,))
            if asked.outcome == ACKNOWLEDGED and asked.result:
                told = history.begin(order, posting, actor.number, asked.plan)
                history.end(told, ACKNOWLEDGED)
                return told
            earlier = history.by_posting.get(posting, ())
            unchanged = all(attempt.began < asked.began for attempt in earlier)
            never_happened = asked.outcome == ACKNOWLEDGED and settled and unchanged
            await next_step(actor, _NEXT)
            never_happened &= len(earlier) == len(history.by_posting.get(posting, ()))
        if not (self._may_repeat(posting) or never_happened):
            if history.outcomes(posting) - {REFUSED, LOST}:
                return None
        return await self.send(actor, order)

    def _may_repeat(self, posting: Posting | None) -> bool:
        return self.script.spec.idempotent or posting is None or posting.method == "reverse"

    def _harmless(self) -> Plan:
        return Plan() if self.surveys else _NO_FAULT

    def send(self, actor: Actor, order: Order, faulty: bool = True) -> Coroutine[Any, Any, Attempt]:
        operation, posting = order.operation, order.posting
        fault = operation.fault if faulty else None
        if not self.history.flying:
            self.sim.slept += SECONDS_BETWEEN_CALLS
        plan = self._harmless() if fault is None else Plan(fault.kind, fault.at)
        attempt = self.history.begin(order, posting, actor.number, plan)
        if fault is not None and not plan.needs_site:
            if fault.kind != DUPLICATE or self._may_repeat(posting):
                attempt.fault = fault.kind
        if posting is not None:
            return self._call(actor, attempt, posting.method, posting.args)
        if operation.kind == "read":
            return self._call(actor, attempt, "balance", (operation.name,))
        given = self._resolved(dict(operation.kwargs))
        return self._call(actor, attempt, operation.name, self._resolved(operation.args), given)

    async def _call(
        self, actor: Actor, attempt: Attempt, method: str, args: Any, kwargs: Any = None
    ) -> Attempt:
        sim, plan = self.sim, attempt.plan
        if plan is not _NO_FAULT:
            if attempt.fault == LOST_REQUEST:
                self.history.end(attempt, LOST)
                return attempt
            actor.plan = plan
            sim.plans.append(plan)
        try:
            function = getattr(self.ledger, method)
            result = function(*args, **kwargs) if kwargs else function(*args)
            if type(result) is CoroutineType and sim.loop is not None:
                result = await result
            elif result is not None and isawaitable(result):
                result = await finish(result)
            attempt.result, outcome = result, ACKNOWLEDGED
        except Rejected as error:
            attempt.error, outcome = Raised.of(error), REFUSED
        except (Exception, SystemExit, CancelledError) as error:
            attempt.error, outcome = Raised.of(error), UNKNOWN
            if isinstance(error, CannotRun):
                sim.halt(error)
        if sim.aborting:
            sim.end_step(actor)  # the ledger swallowed the abort
        if plan is not _NO_FAULT:
            actor.plan = None
            sim.plans.remove(plan)
            if plan.struck is not None:
                attempt.fault = plan.kind
                if plan.kind == CANCEL and (task := current_task()) is not None:
                    task.uncancel()
        self.history.end(attempt, outcome)
        sim.progress()
        return attempt

    def _resolved(self, value: Any) -> Any:
        """A copy of an argument, so that the ledger cannot change the scenario."""
        if isinstance(value, ResultOf):
            attempt = self._ended[value.key]
            assert attempt is not None
            return attempt.posting.key if attempt.posting else attempt.result
        if type(value) is dict:
            return {key: self._resolved(item) for key, item in value.items()}
        return type(value)(map(self._resolved, value)) if type(value) in (list, tuple) else value
