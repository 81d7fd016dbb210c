"""Plays a failure once more, noting every step, and makes a violation of it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from recon_props.checks.judge import RACE, Finding
from recon_props.engine.actors import DIRECTOR, OBSERVER, Actor, actor_name
from recon_props.engine.rewrite import LIVE
from recon_props.engine.scheduler import HOOKS
from recon_props.engine.sites import Site
from recon_props.ledger import codec
from recon_props.ledger.history import ACKNOWLEDGED, REFUSED, Attempt
from recon_props.ledger.scenario import LOST_REPLY
from recon_props.output.hints import hint_for
from recon_props.output.hints.source import line_of
from recon_props.output.hints.tracer import Listener, Tracer
from recon_props.output.hints.trail import Trail
from recon_props.output.results import Call, Line, Story, StoryStep, Violation, Wait
from recon_props.output.story import is_sql
from recon_props.run import budget
from recon_props.run.play import Play
from recon_props.run.search import Failure
from recon_props.run.simulator import Simulator, pinned

#: Steps, and lines outside the race, that a story keeps. An endless loop has no more to tell.
MAX_STORY = 5_000

#: Each is given every violation as it is told, with its trail and a way to play it once more.
AUDIENCE: list[Callable[[Violation, Trail, Callable[[Listener], object]], None]] = []


def _line_or_none(site: Site | None) -> Line | None:
    return line_of(site) if site and site.path else None


class Narrated(Play):
    #: The failure that is being told.
    finding: Finding
    on_event: Listener | None = None

    def run(self) -> Narrated:
        self.steps: list[StoryStep] = []
        self._set_up_lines: tuple[Line, ...] = ()
        self._told = 0
        self._timeouts: dict[Actor, int] = {}
        self._tracer = Tracer(
            self.history,
            self._name,
            lambda: len(self.sim.trace) if self.judge.phase == RACE else 0,
            lambda: self.finding.check in self.findings,
        )
        self._tracer.on_event = self.on_event
        with self._tracer.following():
            super().run()
        self.trail: Trail = self._tracer.trail(self.simulator.is_async)
        return self

    async def _set_up(self) -> None:
        self.sim.profile = self._tracer.join
        await super()._set_up()

    async def opened(self) -> None:
        self._listen()

    def resting(self) -> None:
        self._listen()

    def _listen(self) -> None:
        """Have the director note the lines that it passes."""
        self.sim.passed.clear()
        self.sim.record, self.sim.listening, HOOKS[LIVE] = lambda actor: None, True, True

    def _passed(self) -> tuple[Line, ...]:
        sites = [site for actor, site in self.sim.passed if actor.number != OBSERVER]
        self.sim.passed.clear()
        return tuple(map(line_of, sites[:MAX_STORY]))

    def racing(self) -> None:
        self._set_up_lines, self._told = self._passed(), len(self.history.events)
        self.sim.record = self._record
        self.sim.watch = self.sim.watch and self._watch

    def _watch(self) -> None:
        self._tracer.follows_reader = len(self.sim.trace) == self.finding.step
        self.watch.after_step()

    def _record(self, actor: Actor) -> None:
        sim, history = self.sim, self.history
        passed = self._passed()
        if actor.number == DIRECTOR or len(self.steps) >= min(len(sim.trace), MAX_STORY):
            return
        events = enumerate(history.events[self._told :], self._told)
        ended = [attempt for at, attempt in events if at == attempt.ended]
        self._told = len(history.events)
        asked = [attempt for attempt in ended if attempt.posting is None] or ended  # a lookup
        doing = [*(a for a in history.flying if a.client == actor.number), *ended]
        struck = [a.plan.kind for a in history.attempts if a.plan.struck == len(sim.trace)]
        struck += [a.fault for a in ended if a.fault and not a.plan.needs_site]
        holder = sim.held.get(actor.waiting)
        view = None if self.at_rest_only else self.judge.view
        timed_out = actor.number > 0 and actor.timeouts > self._timeouts.get(actor, 0)
        self._timeouts[actor] = actor.timeouts
        blind = sim.is_shut(sim.blind_while)
        self.steps.append(
            StoryStep(
                actor=self._name(actor.number),
                line=line_of(sim.trace[-1] if sim.trace[-1].path or not passed else actor.site),
                operation=_operation(doing[0]) if doing else "",
                passed=passed,
                balances={
                    name: None if amount is None or blind else f"{amount:f}"
                    for name, amount in zip(
                        self.script.ids, view.amounts if view else (), strict=False
                    )
                    if name not in self.script.funders
                },
                journal_size=len(view.journal.entries)
                if view and view.journal and not blind
                else None,
                holds=tuple(
                    getattr(lock, "taken_at", actor.site).where
                    for lock, owner in sim.held.items()
                    if owner is actor
                ),
                waits=""
                if actor.waiting is None
                else self._name(holder.number)
                if holder
                else "a signal",
                timed_out=timed_out,
                fault=str(struck[0]) if struck else "",
                outcome=_outcome(asked[-1]) if asked else "",
            )
        )
        if passed and not self.steps[-1].line.path:
            self.steps[-1] = replace(self.steps[-1], line=passed[0])

    def _name(self, number: int) -> str:
        tasks = self.simulator.is_async and not self.sim.carried
        return actor_name(number).replace("thread", "task" if tasks else "thread")

    def story(self) -> Story:
        steps = self.steps[: len(self.trace)]
        for _, start, preempted in self.turns:
            if preempted and start <= len(steps):
                steps[start - 1] = replace(steps[start - 1], preempted=True)
        # A driver holds its connection's lock while a statement waits for its turn.
        sending = {step.line.where for step in steps if is_sql(step.line)}
        steps = [replace(s, holds=tuple(at for at in s.holds if at not in sending)) for s in steps]
        for event in self.trail.events:
            step = steps[event.step - 1] if 0 < event.step <= len(steps) else None
            if step and event.statement and event.statement.shown == step.line.detail:
                # The line that wanted the statement says more than the helper that sent it.
                line = replace(event.line, detail=event.statement.shown)
                steps[event.step - 1] = replace(step, line=line, passed=())
        calls = [
            Call(
                self._name(a.client),
                _operation(a),
                _outcome(a),
                a.fault or "",
                _line_or_none(a.error.site if a.error else None),
            )
            for a in self.history.attempts
        ]
        waits = [
            Wait(
                self._name(waiter.actor),
                line_of(waiter.site),
                None if waiter.holder is None else self._name(waiter.holder),
                _line_or_none(waiter.taken_at),
            )
            for waiter in (self.stuck.waiters if self.stuck else ())
        ]
        set_up = self._set_up_lines if self.raced else self._passed()
        baseline = {name: f"{held:f}" for name, held in self.script.scenario.baseline.items()}
        return Story(baseline, tuple(steps), tuple(calls), set_up, self._passed(), tuple(waits))


def _operation(attempt: Attempt) -> str:
    operation = attempt.order.operation
    if operation.kind == "recover":
        return (
            f"lookup {operation.key}" if attempt.posting is None else f"send {operation.key} again"
        )
    if operation.kind == "reverse" or attempt.posting is None:
        return str(operation)
    return str(
        replace(operation, legs=attempt.posting.legs)
        if operation.kind == "post"
        else attempt.posting
    )


def _outcome(attempt: Attempt) -> str:
    if attempt.outcome == REFUSED and attempt.error and attempt.error.message:
        return f"refused ({attempt.error.message})"
    if attempt.error is not None and attempt.outcome != REFUSED:
        return f"raised {attempt.error}"
    if attempt.outcome == ACKNOWLEDGED and attempt.fault == LOST_REPLY:
        return "acknowledged, but the reply is lost"
    if attempt.outcome == ACKNOWLEDGED and attempt.posting is None and attempt.result is not None:
        return f"returned {str(attempt.result)[:60]}"
    return attempt.outcome or "never ended"


def retold(simulator: Simulator, failure: Failure, on_event: Listener | None = None) -> Narrated:
    script = simulator.script(failure.scenario)
    play = Narrated(simulator, script, pinned(failure.scenario), failure.at_rest_only)
    play.finding, play.on_event = failure.finding, on_event
    return play.run()


def narrate(
    simulator: Simulator, failure: Failure, replays: int = budget.REPLAYS, pattern: str = ""
) -> Violation:
    """Use it inside `Simulator.run`."""
    scenario, check = failure.scenario, failure.finding.check
    script = simulator.script(scenario)
    plays = (simulator.play(script, pinned(scenario), failure.at_rest_only) for _ in range(replays))
    confidence = sum(check in play.findings for play in plays) / replays if replays else 1.0
    play = retold(simulator, failure)
    finding = play.findings.get(check, failure.finding)
    violation = Violation(
        check=check,
        expected=finding.expected,
        actual=finding.actual,
        scenario_data=codec.to_data(scenario),
        story=play.story(),
        phase=finding.phase,
        step=finding.step,
        steps=max(finding.step, len(play.trace)),
        switches=failure.switches,
        snapshot=finding.snapshot,
        found_by=failure.found_by,
        confidence=confidence,
        pattern=pattern,
        iteration=failure.iteration,
    )
    hint = hint_for(violation, play.trail) if check in play.findings else None
    violation = replace(violation, hint=hint)
    for hear in AUDIENCE:
        hear(violation, play.trail, partial(retold, simulator, failure))
    return violation
