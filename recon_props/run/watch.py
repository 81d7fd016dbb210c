"""When one schedule's ledger is read and judged: after each step that may write, and at rest."""

from __future__ import annotations

from functools import partial
from itertools import repeat
from operator import is_not
from typing import TYPE_CHECKING, Any

from recon_props.checks import local
from recon_props.checks.check import PROGRESS, Mismatch
from recon_props.checks.judge import Judge
from recon_props.engine.aside import Aside, PatientAside, WouldWait
from recon_props.errors import CannotRun
from recon_props.ledger.observer import Observer
from recon_props.ledger.view import View

if TYPE_CHECKING:
    from recon_props.run.simulator import Simulator

#: Balances that an observer with a thread or task of its own reads in one race. Only a crowd
#: gets there; its later steps count as not observed, and it is judged at rest.
MAX_COSTLY_READS = 600


class Watch:
    def __init__(self, simulator: Simulator, observer: Observer, judge: Judge) -> None:
        self.simulator, self.observer, self.judge = simulator, observer, judge
        self.sim, self.history = observer.sim, observer.history
        #: The local checks that the baseline itself breaks.
        self.muted: set[str] = set()
        self._seen: tuple[list[Any], int] | None = None
        self._hidden_since: int | None = None
        self._aside: Aside | None = None
        self._reads = self._unseen = 0

    def begin(self) -> None:
        """Look after each step of the race."""
        self._aside = (PatientAside if self.simulator.reads_need_care else Aside)(self.sim)
        self.sim.watch = self.after_step

    def end(self, steps: int) -> int:
        """The race is over. After how many of its steps was a balance not seen?"""
        sim = self.sim
        sim.watch = sim.blind_while = None
        self.observer.forget_doors()
        if self._reads > MAX_COSTLY_READS and self._hidden_since is not None:
            self._unseen += steps - self._hidden_since
        return steps if self._aside is None else self._unseen + sim.unseen

    def finish(self) -> None:
        """Let a read that had to wait come to its end."""
        if self._aside is not None:
            self._aside.finish()
            self.sim.settle()

    def after_step(self) -> None:
        """The observer's turn, after a step that may have written."""
        sim, aside = self.sim, self._aside
        assert aside is not None
        step = self.judge.step = len(sim.trace)
        if self._hidden_since is not None and sim.blind_while is None:
            self._unseen += step - self._hidden_since
        site, was_hidden, self._hidden_since = sim.trace[-1], self._hidden_since is not None, step
        if was_hidden and site.loops:
            sim.dirty = True  # a spinner shows nothing new; look after the next step
            return
        in_memory = site.stores and not site.detail and self.simulator.reads_memory
        if in_memory or not self.observer.is_current:
            self._reads += 0 if aside.actor.peeking else len(self.history.script.ids)
            if self._reads > MAX_COSTLY_READS or not aside.run(self.observer.read):
                return
        if sim.blind_while is not None and sim.is_shut(sim.blind_while):
            self._unseen += 1
            return
        view = self._judge_reading(at_rest=False)
        if view.whole:
            self._hidden_since = None
            if self.simulator.local.checks and aside.run(partial(self._try_local, view)):
                self._note_local()

    def _judge_reading(self, at_rest: bool) -> View:
        seen = self.observer.reading, len(self.history.events)
        view = self.judge.view
        if (
            view is None
            or seen != self._seen
            or (at_rest and (view.lagging or self.observer.error))
        ):
            self._seen = seen
            return self.simulator.exactly(self._judge_view, at_rest)
        view.at_rest = at_rest
        return view

    def _judge_view(self, at_rest: bool) -> View:
        try:
            view = self.observer.view(at_rest)
        except CannotRun as error:
            self.sim.halt(error)
        self.judge.look(view, self.sim.elapsed)
        return view

    async def _try_local(self, view: View) -> None:
        """These may call the ledger, so they run as a reader; and may be thrown away as one."""
        self._local: list[tuple[str, Mismatch | None]] = []
        for check in self.simulator.local.checks:
            if check.id not in self.muted:
                try:
                    applied, mismatch = local.judge(check, view)
                except WouldWait:
                    continue
                except CannotRun as error:
                    self.sim.halt(error)
                if applied:
                    self._local.append((check.id, mismatch))

    def _note_local(self) -> None:
        for check, mismatch in self._local:
            self.judge.checked.add(check)
            self.judge.note(check, [mismatch] if mismatch else [])

    def _read_at_rest(self) -> None:
        simulator, observer = self.simulator, self.observer
        if simulator.is_async and simulator.knows_reads and not simulator.reads_need_care:
            # Such reads need no task, unless one must wait.
            (self._aside or Aside(self.sim)).run(observer.read)
            if all(map(is_not, observer.reading, repeat(None))):
                return
        self.simulator.complete(observer.read())

    def at_rest(self) -> View:
        self._read_at_rest()
        view = self._judge_reading(at_rest=True)
        self.judge.rest()
        if (failed := self.observer.error) is not None:
            answers = Mismatch(f"{failed[0]} answers at rest", f"it raised {failed[1]}")
            self.judge.note(PROGRESS, [answers])
        elif self.simulator.local.checks:
            self.simulator.complete(self._try_local(view))
            self._note_local()
        return view
