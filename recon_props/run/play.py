"""One schedule: make a ledger, fund it, let the clients race, and judge it at rest."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from inspect import isawaitable
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Self

from recon_props.checks import outcomes
from recon_props.checks.check import PROGRESS, Mismatch
from recon_props.checks.judge import RACE, REST, Finding, Judge
from recon_props.engine import threads
from recon_props.engine.actors import DIRECTOR, Abort
from recon_props.engine.aside import run_now
from recon_props.engine.loop import LOOP
from recon_props.engine.policies import Policy
from recon_props.engine.sites import Site
from recon_props.engine.stuck import Stuck
from recon_props.engine.tasks import finish
from recon_props.errors import CannotRun
from recon_props.ledger.adapter import Raised, broke
from recon_props.ledger.client import Clients
from recon_props.ledger.history import ACKNOWLEDGED, REFUSED, Attempt, History
from recon_props.ledger.observer import Observer
from recon_props.ledger.scenario import Operation, Scenario, Turn
from recon_props.ledger.script import Order, Script
from recon_props.ledger.view import View
from recon_props.run.watch import Watch

if TYPE_CHECKING:
    from recon_props.run.simulator import Simulator


class Play:
    """Call `run` on the director's thread; afterwards the attributes say what happened."""

    def __init__(
        self,
        simulator: Simulator,
        script: Script,
        policy: Policy,
        at_rest_only: bool = False,
        seed: int | None = None,
    ) -> None:
        self.seed = script.scenario.seed if seed is None else seed
        self.simulator = simulator
        self.script = script
        self.policy = policy
        #: Reads can fill caches and so hide a race, so some schedules make none until the end.
        self.at_rest_only = at_rest_only
        self.history = History(script)
        self.judge = Judge(self.history)
        self.findings: dict[str, Finding] = self.judge.findings
        #: The ledger refused the baseline, as it may, so nothing was tested.
        self.void = self.raced = False
        self.trace: list[Site] = []
        self.turns: list[tuple[int, int, bool]] = []
        self.stuck: Stuck | None = None
        self.unseen = 0
        self.ledger: Any = None

    def run(self) -> Self:
        simulator, script = self.simulator, self.script
        stall_limit = simulator.stall_limit(len(script.clients))
        sim = self.sim = simulator.session.simulation(self.seed, stall_limit)
        sim.patience += 3 * script.size
        sim.shares_threads = simulator.shares_threads
        if simulator.is_async:
            LOOP.attach(sim)
        try:
            self.simulator.complete(self._set_up())
            sim.settle()
            if not (self.void or self.findings or self.at_rest_only or script.starts_sound):
                self.watch.at_rest()
                script.starts_sound = simulator.is_plain and not (self.findings or sim.rng)
            if not (self.void or self.judge.blocked):
                self._race()
                if self._rest():
                    sim.settle()
                    self.watch.at_rest()
        except Abort:
            self._note_abort()
        finally:
            try:
                if not sim.aborting and hasattr(self.ledger, "close"):
                    self._close()
            finally:
                sim.close()
        if sim.failure is not None:
            raise sim.failure
        return self

    async def _set_up(self) -> None:
        ledger = self.ledger = await self.simulator.new_ledger()
        self.clients = Clients(self.sim, ledger, self.history)
        self.observer = Observer(self.sim, ledger, self.history)
        self.watch = Watch(self.simulator, self.observer, self.judge)
        for account in self.script.opened:
            try:
                if (opened := ledger.open_account(account)) is not None and isawaitable(opened):
                    await finish(opened)
            except Exception as error:
                way_out = (
                    f"The account was {account}. Make the adapter open it in a new, empty ledger, "
                    "or name the types and currencies that it has in its LedgerSpec."
                )
                raise broke("open_account", error, ledger.open_account, way_out) from None
        await self.opened()
        actor = self.sim.current
        for order in self.script.funding:
            attempt = await self.clients.send(actor, order)
            if attempt.outcome != ACKNOWLEDGED:
                self._judge_answers([attempt])
                self.void = not self.findings
                return
        if self.simulator.local.checks:
            self.watch.muted = self.simulator.excused_at(self._blank_view())
        if self.script.before:
            await self.clients.perform(self.script.before)

    async def opened(self) -> None:
        """The accounts are open, and nothing has been posted."""

    def _race(self) -> None:
        sim, simulator = self.sim, self.simulator
        for number, orders in enumerate(self.script.clients, 1):
            if simulator.is_async:
                LOOP.spawn(number, self.clients.perform(orders))
            else:
                sim.spawn(number, partial(_perform, self.clients, orders))
        if not self.at_rest_only:
            self.watch.begin()
        self.judge.phase, self.raced = RACE, True
        self.racing()
        sim.race(len(self.script.clients), self.policy)
        self._end_race()
        self.watch.finish()
        self.resting()

    def racing(self) -> None:
        """The clients are about to start."""

    def resting(self) -> None:
        """The clients have ended."""

    def _end_race(self) -> None:
        sim = self.sim
        sim.record = None
        ended = bool(sim.turns) and sim.turns[-1][0] == DIRECTOR
        self.turns = sim.turns[: len(sim.turns) - ended]
        self.trace = sim.trace[: len(sim.trace) - ended]
        self.unseen = self.watch.end(len(self.trace))
        self.judge.phase, self.judge.step = REST, len(self.trace)

    def _rest(self) -> bool:
        """Judge the answers, and try again what failed. Was anything tried?"""
        view, troubled = self.watch.at_rest(), self.history.troubled
        if not troubled or self.judge.blocked or not self.script.predictable:
            return False
        if not self.sim.struck_thread:  # else the fault may have struck any of them
            self._judge_answers(sorted(troubled, key=attrgetter("began")))
        retried, exactly = False, self.simulator.exactly
        for posting in exactly(outcomes.to_try_at_rest, view):
            if not self.judge.blocked and exactly(outcomes.is_affordable, self.history, posting):
                retried = True
                order = Order(Operation("post", posting.legs, posting.key), posting)
                attempt = self.simulator.complete(self._send_alone(order))
                self._judge_answers([attempt], repeats_excused=False)
                if attempt.outcome not in (ACKNOWLEDGED, REFUSED):
                    break  # its effect is unknown, and so is what is affordable now
        return retried

    async def _send_alone(self, order: Order) -> Attempt:
        return await self.clients.send(self.sim.current, order)

    def _judge_answers(self, attempts: list[Attempt], repeats_excused: bool = True) -> None:
        may_refuse = partial(self.simulator.local.may_refuse, self._blank_view())
        found = outcomes.affordable_succeeds(self.history, attempts, may_refuse, repeats_excused)
        self.simulator.exactly(self.judge.note, PROGRESS, found)

    def _blank_view(self) -> View:
        """What the answers so far say that the ledger holds, without asking it."""
        amounts = self.simulator.exactly(self.history.bounds)[0].copy()
        return View(self.ledger, True, self.history, amounts, amounts, True, None)

    def _note_abort(self) -> None:
        sim = self.sim
        if self.judge.phase == RACE:
            self._end_race()
        if sim.failure is None and sim.stuck is None:
            raise Abort  # the session was cancelled
        if (stuck := sim.stuck) is None:
            return
        if any(waiter.holder is None for waiter in stuck.waiters) and (at := threads.outsider()):
            sim.failure = CannotRun(
                f"{at}: this thread was started outside the ledger's constructor, so it cannot be "
                "scheduled, and a client waits for it.\nStart it when the adapter is made."
            )
        self.stuck = stuck
        died = "".join(f"; a thread died of {Raised.of(e)}" for e in sim.thread_errors[:1] if e)
        self.judge.note(PROGRESS, [Mismatch("every operation ends", f"{stuck}{died}")])

    def _close(self) -> None:
        async def close() -> None:
            if isawaitable(closed := self.ledger.close()):
                await finish(closed)

        try:
            self.simulator.complete(close())
        except Abort:
            if self.sim.stuck is not None and not self.findings:
                self.sim.failure = CannotRun(f"close() never returns: {self.sim.stuck}")
        except Exception as error:
            if not self.findings:
                raise broke("close()", error, self.ledger.close, "Make it safe to call.") from None

    # What happened

    @property
    def switches(self) -> int:
        return sum(preempts for _, _, preempts in self.turns)

    def pinned(self) -> Scenario:
        """The scenario, with the schedule that this play took."""
        following = [*self.turns[1:], (DIRECTOR, 0, False)]
        schedule = [
            Turn(actor, end - start if preempted else None)
            for (actor, start, _), (_, end, preempted) in zip(self.turns, following, strict=False)
        ]
        return replace(self.script.scenario, schedule=tuple(schedule), seed=self.seed)

    def summary(self) -> str:
        """Each operation's outcome and the final balances, for the checksum."""
        calls = " ".join(
            f"{a.client}:{a.posting.key if a.posting else a.order.operation.name}={a.outcome}"
            for a in self.history.attempts
        )
        amounts = self.judge.view.amounts if self.judge.view else ()
        return f"{calls} | {' '.join(map(str, amounts))} | {' '.join(self.findings)}"


def _perform(clients: Clients, orders: list[Order]) -> None:
    run_now(clients.perform(orders))
