"""Runs each peer on a model, up to a number of schedules. None shrinks, replays or saves."""

import asyncio
from dataclasses import dataclass
from pathlib import Path

from recon_props import zoo
from tests.benchmarks.peers import wallets
from tests.benchmarks.peers.model import OutOfTime, async_client


@dataclass(frozen=True)
class Outcome:
    schedules: int
    failed: bool


def interleave_test(model, mode, schedules, seed):
    import interleave_test as peer

    def once():
        with peer.no_interleave():
            ledger = model.set_up()
        for task in [peer.spawn(client, ledger) for client in model.clients]:
            task.join()
        with peer.no_interleave():
            assert model.ends_well(ledger)

    result = peer.explore(
        once,
        iterations=schedules,
        seed=seed,
        strategy=mode,
        granularity="line",
        include=[wallets.__file__, Path(zoo.__file__).parent],
        raise_on_failure=False,
    )
    if result.failure and isinstance(result.failure.exception, OutOfTime):
        raise OutOfTime
    return Outcome(result.schedules_run, not result.ok)


def frontrun(model, mode, schedules, seed):
    import frontrun as peer

    # Wall seconds. A deadlock that is no cycle of locks makes it wait this long.
    patience = 0.5 if model.case.check and len(model.clients) == 2 else 10.0
    if mode == "dpor":
        options = {"max_executions": schedules}
    else:
        options = {"max_attempts": schedules, "seed": seed}
    result = peer.explore(
        model.set_up,
        model.clients,
        model.ends_well,
        strategy=mode,
        detect_io=model.case.kind == "sqlite",
        reproduce_on_failure=0,
        deadlock_timeout=patience,
        timeout_per_run=2 * patience,
        **options,
    )
    if result.property_holds is None:
        raise RuntimeError(f"inconclusive: {result.inconclusive_reason}")
    return Outcome(result.num_explored, not result.property_holds)


def detangle(model, mode, schedules, seed):
    import detangle as peer

    strategy, _, watching = mode.partition("+")
    total = sum(model.baseline.values())

    async def once():
        ledger = await model.set_up_async()
        if watching:
            held = ledger.balances.values()
            peer.invariant(lambda: sum(held) == total and min(held) >= 0)
        await asyncio.gather(*[async_client(*call, ledger) for call in model.calls])
        assert await model.ends_well_async(ledger)

    try:
        result = peer.explore(
            once, runs=schedules, strategy=strategy, seed=seed, shrink=False, database=False
        )
    except peer.BugFound as found:
        if isinstance(found.report.failure.exception, OutOfTime):
            raise OutOfTime from None
        return Outcome(found.report.runs, True)
    return Outcome(result.runs, False)


DRIVERS = {"interleave-test": interleave_test, "frontrun": frontrun, "detangle": detangle}
