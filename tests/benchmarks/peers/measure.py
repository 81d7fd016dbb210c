"""One measurement, in a process of its own: TABLE CASE TOOL MODE SECONDS. It prints JSON lines."""

import gc
import json
import os
import resource
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from time import process_time

from tests.benchmarks.peers.cases import BUGS, RATES
from tests.benchmarks.peers.contenders import US
from tests.benchmarks.peers.drivers import DRIVERS, Outcome
from tests.benchmarks.peers.model import Model, OutOfTime
from tests.benchmarks.peers.sqlite_wallets import SqliteWallet

SEEDS = range(1, 11)
#: As many as a reproducer tries in memory.
MOST_SCHEDULES = 1200
TWIN_SCHEDULES = 3
#: These take no seed, so one miss stands for all.
SEEDLESS = ("dfs", "dpor")


def cpu():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return process_time() + children.ru_utime + children.ru_stime


def timed(job):
    gc.collect()
    start = cpu()
    result = job()
    return result, cpu() - start


def explore(case, tool, mode, schedules, seed):
    if tool != US:
        return DRIVERS[tool](Model(case), mode, schedules, seed)
    import recon_props

    result = recon_props.explore(case.ledger, case.scenario, schedules, seed)
    return Outcome(result.schedules, bool(result.violations))


def rate(case, tool, mode, seconds):
    """The difference between a long and a short call, in which a tool's set-up cancels out."""

    def play(schedules):
        done = 0
        while done < schedules:  # a systematic search may end early, and is then begun again
            outcome = explore(case, tool, mode, schedules - done, 1 + done)
            if outcome.failed:
                raise RuntimeError("false alarm")
            done += outcome.schedules
        return done

    play(1)
    short, short_time = timed(partial(play, 1))
    wanted = 2 if short_time > seconds / 4 else 10
    while True:
        long, long_time = timed(partial(play, wanted))
        if (spent := long_time - short_time) >= seconds * 0.7:
            yield {"rate": (long - short) / spent}
            return
        wanted = 1 + int(wanted * seconds / max(spent, seconds / 20))


def _reproduce(case, scenario):
    from recon_props import reproduce
    from recon_props.testing.library import LedgerViolation

    try:
        reproduce(case.ledger, scenario, case.check)
    except LedgerViolation:
        return True
    return False


def _search_alone(case, scenario):
    from recon_props.run.search import Search
    from recon_props.run.subject import Subject
    from recon_props.testing.library import settings_for

    simulator = Subject(case.ledger, settings_for(case.ledger), None).simulator
    search, budget = Search(simulator, wanted=case.check), simulator.budget
    hunt = partial(search.hunt, scenario, budget.reproduce_sweep, budget.reproduce_random)
    _, spent = simulator.run(partial(timed, hunt))
    return case.check in search.failures, spent


def first_failure(case, tool, mode, seconds):
    """Each seed's search, after one that warms the process and a few schedules of the twin."""

    def peer_finds(seed):
        try:
            return DRIVERS[tool](Model(case, seconds), mode, MOST_SCHEDULES, seed).failed
        except OutOfTime:
            return False

    def hunt(seed):
        if tool != US:
            return timed(partial(peer_finds, seed))
        scenario = replace(case.scenario, seed=seed)
        if mode == "search":
            return _search_alone(case, scenario)
        return timed(partial(_reproduce, case, scenario))

    if explore(replace(case, ledger=case.twin), tool, mode, TWIN_SCHEDULES, 0).failed:
        raise RuntimeError("false alarm on the twin")
    found, spent = hunt(0)
    for seed in SEEDS:
        if found or mode not in SEEDLESS:
            found, spent = hunt(seed)
        yield {"found": found and spent <= seconds, "seconds": spent}


def main(table, name, tool, mode, seconds):
    cases, measure = {"rates": (RATES, rate), "bugs": (BUGS, first_failure)}[table]
    case = cases[name]
    if hasattr(os, "sched_setaffinity"):  # as our engine does for its own threads
        processors = sorted(os.sched_getaffinity(0))
        os.sched_setaffinity(0, {processors[os.getpid() % len(processors)]})
    with tempfile.TemporaryDirectory() as folder:
        if case.kind == "sqlite" and tool == US:
            from tests.benchmarks.peers import sandboxed  # noqa: F401
        elif case.kind == "sqlite":
            SqliteWallet.migrate(Path(folder, "wallet.db"))
        for record in measure(case, tool, mode, float(seconds)):
            print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
