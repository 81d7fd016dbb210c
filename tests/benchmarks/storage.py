"""Schedules a second for each kind of storage: python -m tests.benchmarks.storage [DRIVER]...

Clients each debit one account, under random schedules, with the observer and all checks on.
"""

import sys
import time
from pathlib import Path
from random import Random

from recon_props import Scenario, transfer
from recon_props.engine.drivers.postgres.database import DATABASES
from recon_props.engine.policies.random_walk import RandomWalk
from recon_props.run.simulator import Simulator
from tests.engine.drivers.test_every_driver import ON_POSTGRES, ON_SQLITE, through

CLIENTS = (2, 5, 50)
SECONDS = 1.5


def processor_seconds():
    """Of this process and of its private cluster's sessions, which only Linux can tell."""
    pids = [
        row[0]
        for database in DATABASES.values()
        if database.public.private
        for row in database.admin.query("SELECT pid FROM pg_stat_activity")
    ]
    stats = [path for pid in pids if (path := Path("/proc", pid, "schedstat")).exists()]
    return time.process_time() + sum(int(path.read_text().split()[0]) for path in stats) / 1e9


def rates(simulator, clients):
    scenario = Scenario({"a": "100", "b": "0"}, [[transfer("a", "b", "80")]] * clients)
    script, rng = simulator.script(scenario), Random(1)

    def play():
        assert not simulator.play(script, RandomWalk(rng, 8)).findings

    def measure():
        play()  # starts the threads and the server's sessions
        count, began, used = 0, time.clock_gettime(time.CLOCK_MONOTONIC), processor_seconds()
        while (elapsed := time.clock_gettime(time.CLOCK_MONOTONIC) - began) < SECONDS:
            play()
            count += 1
        return f"{count / elapsed:.0f} ({count / (processor_seconds() - used):.0f})"

    return simulator.run(measure)


def main():
    print("Schedules a second by the clock (and by processor time, the server's included)")
    print(f"{'clients':26}", *(f"{clients:>12}" for clients in CLIENTS))
    for driver in ON_SQLITE + ON_POSTGRES:
        if driver.__name__ in sys.argv[1:] or not sys.argv[1:]:
            simulator = Simulator(through(driver))
            print(f"{driver.__name__:26}", *(f"{rates(simulator, n):>12}" for n in CLIENTS))


if __name__ == "__main__":
    main()
