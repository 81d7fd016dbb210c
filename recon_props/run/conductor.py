"""A whole run: saved failures, then every shard twice over, then the verdict."""

from __future__ import annotations

import hashlib
import itertools
import math
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future
from dataclasses import replace
from operator import methodcaller
from typing import Protocol

from recon_props.checks.check import CANONICAL, specificity
from recon_props.errors import CannotRun
from recon_props.output.results import Coverage, Overview, Run, Violation
from recon_props.run import budget, saved
from recon_props.run.determinism import first_difference
from recon_props.run.lanes import Lanes
from recon_props.run.shards import Diagnose, Packed, Shard, ShardResult, example_shards

_FIRST, _REPLAY = "first", "replay"
#: Saved failures and shrinking have a process of their own, so they cannot disturb the search.
_ASIDE = "aside"


class Listener(Protocol):
    def began(self, overview: Overview, shards: int) -> None: ...
    def advanced(self, pattern: str) -> None: ...
    def found(self, failure: Packed) -> None: ...
    def shrunk(self, violation: Violation) -> None: ...


class Conductor:
    def __init__(self, lanes: Lanes, listener: Listener) -> None:
        self._lanes, self._listener, self._settings = lanes, listener, lanes.settings
        #: The first run and the replay go side by side, each on half the workers.
        self._abreast = math.ceil(lanes.width / 2)
        self._diagnoses: dict[str, Future[Violation]] = {}
        self._failed: set[str] = set()
        self._checksums = hashlib.sha256(), hashlib.sha256()
        self._divergence: str | None = None

    def run(self) -> Run:
        """The run has no id yet: it gets one when it is filed."""
        lanes, settings = self._lanes, self._settings
        retries = saved.load(settings.output_dir)
        greetings = [
            lanes.submit(f"{side} 0", methodcaller("overview")) for side in (_FIRST, _REPLAY)
        ]
        overview: Overview = greetings[0].result()
        self._coverage = {name: Coverage(name, ours) for name, ours in overview.patterns.items()}
        rounds = 1 + math.ceil(settings.iterations / budget.SHARD)
        self._listener.began(overview, rounds * len(overview.patterns))

        retried = [lanes.submit(_ASIDE, retry) for retry in retries]
        self._search(list(overview.patterns))
        found = [future.result() for future in self._diagnoses.values()]
        results = [future.result() for future in retried]
        violations = saved.merge(settings.output_dir, overview.ledger, found, results)
        for violation in violations:
            if violation.check not in self._diagnoses:
                self._listener.shrunk(violation)
        unfit = tuple(dict.fromkeys(result for result in results if isinstance(result, str)))

        if not violations and (
            idle := [c.id for c in self._coverage.values() if not c.tally.raced]
        ):
            raise CannotRun(
                f"The ledger refused every baseline of {idle[0]}, so nothing was tested.\n"
                "Let it accept postings from the funder, whatever the project's rules."
            )
        return Run(
            id="",
            settings=settings,
            overview=replace(overview, limits=overview.limits + unfit),
            coverage=tuple(self._coverage.values()),
            violations=tuple(violations),
            checksum=self._checksums[0].hexdigest(),
            replay_checksum=self._checksums[1].hexdigest(),
            divergence=self._divergence,
        )

    def _shards(self, patterns: list[str]) -> Iterator[Shard]:
        yield from map(Shard, patterns)
        each = [example_shards(pattern, self._settings.iterations) for pattern in patterns]
        yield from itertools.chain.from_iterable(zip(*each, strict=True))

    def _search(self, patterns: list[str]) -> None:
        """Results are taken in the order of the shards, so no timing can change what is kept."""
        sent: deque[tuple[Shard, Future[ShardResult], Future[ShardResult]]] = deque()
        lane_numbers = itertools.cycle(range(self._abreast))
        for shard in self._shards(patterns):
            if shard.pattern in self._failed:
                self._listener.advanced(shard.pattern)
                continue
            lane = next(lane_numbers)
            first, replay = (
                self._lanes.submit(f"{side} {lane}", shard) for side in (_FIRST, _REPLAY)
            )
            sent.append((shard, first, replay))
            if len(sent) > 2 * self._abreast:
                self._take(*sent.popleft())
        while sent:
            self._take(*sent.popleft())

    def _take(self, shard: Shard, first: Future[ShardResult], replay: Future[ShardResult]) -> None:
        if shard.pattern not in self._failed:  # else it was sent before that was known
            result = first.result()
            self._diagnose(result)
            again = replay.result()
            self._diagnose(again)
            for checksum, each in zip(self._checksums, (result, again), strict=True):
                checksum.update(each.digest.encode())
            if result.digest != again.digest and self._divergence is None:
                where = first_difference(result.transcript, again.transcript)
                part = f"from iteration {shard.start + 1}" if shard.count else "in its sweep"
                self._divergence = f"{shard.pattern}, {part}, {where}"
            coverage = self._coverage[shard.pattern]
            coverage.tally.add(result.tally)
            if not shard.count:
                coverage.sweep_schedules = result.tally.schedules
                coverage.sweep_seconds, coverage.sweep_complete = (
                    result.cpu_seconds,
                    result.complete,
                )
        self._listener.advanced(shard.pattern)

    def _diagnose(self, result: ShardResult) -> None:
        for failure in sorted(result.failures, key=lambda failure: specificity(failure.check)):
            if failure.check in CANONICAL:
                self._failed.add(failure.pattern)
            if failure.check not in self._diagnoses:
                self._listener.found(failure)
                future = self._diagnoses[failure.check] = self._lanes.submit(
                    _ASIDE, Diagnose(failure)
                )
                future.add_done_callback(self._tell)

    def _tell(self, future: Future[Violation]) -> None:
        if not future.cancelled() and future.exception() is None:
            self._listener.shrunk(future.result())
