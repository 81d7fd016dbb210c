"""The whole zoo at default settings, for ten seeds: every bug is found, and no twin is accused.

python -m tests.benchmarks.zoo [--seeds 1 2 3] [--iterations N] [--only NAME ...]
"""

import argparse
import sys
import time

from recon_props.patterns import machine
from recon_props.zoo.catalog import pairs
from tests.zoo.harness import alarms, violation_of


def share_examples():
    """Ledgers of one kind get the same examples from one seed, so draw those once."""
    draw, drawn = machine.examples, {}

    def examples(pattern, workload, key, count):
        spec, sites = workload.abilities.spec, sorted(workload.sites.items())
        accounts = spec.currencies, spec.account_types, spec.overdraft
        kind = repr((accounts, workload.abilities.has("post"), sites, workload.crowd_rarity))
        if (kind, key) not in drawn:
            drawn[kind, key] = draw(pattern, workload, key, count)
        return drawn[kind, key]

    machine.examples = examples
    return drawn


def problems(pair, seed, iterations):
    try:
        violation = violation_of(pair, seed)
    except AssertionError as missed:
        yield str(missed)
    else:
        size = len(violation.scenario.clients), violation.switches
        if size[0] > pair.clients or size[1] > pair.switches:
            yield f"shrunk only to {size[0]} clients and {size[1]} switches"
    # No seed changes a sweep, so a twin is swept once, with seed 1.
    yield from alarms(pair.twin, iterations=iterations, seed=seed, sweep=seed == 1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(1, 11))
    parser.add_argument("--kinds", nargs="+", default=["threads", "tasks"])
    parser.add_argument("--iterations", type=int, default=1000, help="for each twin's patterns")
    parser.add_argument("--only", nargs="+")
    options, drawn, failed = parser.parse_args(), share_examples(), 0
    zoo = [pair for kind in options.kinds for pair in pairs(kind)]
    zoo = [pair for pair in zoo if not options.only or pair.name in options.only]
    for seed in options.seeds:
        drawn.clear()
        for pair in zoo:
            began = time.process_time()
            found = list(problems(pair, seed, options.iterations))
            failed += bool(found)
            print(f"seed {seed} {pair.name}: {found or 'ok'} ({time.process_time() - began:.1f} s)")
            sys.stdout.flush()
    print(f"{failed} of {len(zoo) * len(options.seeds)} went wrong")
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
