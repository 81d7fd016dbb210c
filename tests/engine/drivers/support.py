"""What the tests of the drivers share."""

import os
import subprocess
import sys
import textwrap
from random import Random

import pytest

from recon_props import Scenario, transfer
from recon_props.engine.drivers.postgres.cluster import programs
from recon_props.engine.policies.random_walk import RandomWalk
from recon_props.run.simulator import Simulator

HAS_POSTGRES = bool(programs() or os.environ.get("RECON_PROPS_POSTGRES"))
#: In CI these tests run whatever is installed, and so fail without PostgreSQL.
needs_postgres = pytest.mark.skipif(
    not HAS_POSTGRES and os.environ.get("CI") != "true", reason="PostgreSQL is not installed"
)

TWO_DEBITS = Scenario({"a": "100", "b": "0"}, [[transfer("a", "b", "80")]] * 2)


def ring(clients, accounts=None):
    names = [f"a{number}" for number in range(accounts or clients)]
    pairs = [(names[n % len(names)], names[(n + 1) % len(names)]) for n in range(clients)]
    return Scenario(dict.fromkeys(names, "100"), [[transfer(*pair, "1")] for pair in pairs])


def plays(ledger, scenario, count, seed=1):
    """`count` random schedules, on new threads."""
    simulator = ledger if isinstance(ledger, Simulator) else Simulator(ledger)
    script, rng = simulator.script(scenario), Random(seed)
    return simulator.run(lambda: [simulator.play(script, RandomWalk(rng, 4)) for _ in range(count)])


def findings(played):
    return {f"{f.check}: {f.actual}" for play in played for f in play.findings.values()}


def errors(played):
    return {a.error.summary for play in played for a in play.history.attempts if a.error}


def transcript(played):
    return [(play.summary(), [(s.line, s.detail) for s in play.trace]) for play in played]


def python(folder, source, wait=True, **env):
    """Run `source` as a script in a process of its own."""
    (folder / "script.py").write_text(textwrap.dedent(source))
    process = subprocess.Popen(
        [sys.executable, "script.py"],
        cwd=folder,
        env=os.environ | env,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    return process.communicate(timeout=120)[0] if wait else process
