"""Prints how recon-props compares with its peers. A ratio above 1 is in our favour.

    pip install -e . -r tests/benchmarks/peers/requirements.txt    # Python 3.13
    python -m tests.benchmarks.peers

Each measurement is a process of its own, held to one processor, where threads hand over most
cheaply. Times are CPU times, after imports and a warm-up.

rates: the difference between a long and a short call, so that set-up is left out. We check every
step. Peers check the end; detangle's "+invariant" checks two invariants at every step too.

bugs: a peer's time is its whole call, with its tracing and its report, but no shrinking or replay.
`reproduce` is our whole call: settings, instrumentation, warm-up, search and story. "search" is
the search alone. A seed that needs more than --limit counts as a miss, for every tool.
"""

import argparse
import platform
import sys
from fnmatch import fnmatch
from os.path import abspath

from tests.benchmarks.peers import tables
from tests.benchmarks.peers.cases import BUGS, RATES
from tests.benchmarks.peers.contenders import TOOLS, US, contenders


def parser():
    made = argparse.ArgumentParser(
        "python -m tests.benchmarks.peers",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = made.add_argument
    add("--table", choices=["rates", "bugs"])
    add("--cell", action="append", help="rows by name, such as tasks/ring/5 or 'threads/*/50'")
    add("--only", action="append", nargs="?", const=US, choices=TOOLS, help=f"alone, it is {US}")
    add("--repeats", type=int, default=2, help="of each rate (default 2)")
    add("--seconds", type=float, default=0.25, help="CPU time of one rate (default 0.25)")
    add("--limit", type=float, default=0.5, help="CPU seconds for one seed (default 0.5)")
    add(
        "--frontrun-python",
        type=abspath,
        default=sys.executable,
        help="a Python 3.11 with this project and frontrun, which is several times faster there",
    )
    return made


def main():
    options = parser().parse_args()
    rows = [
        (table, name)
        for table, cases in (("rates", RATES), ("bugs", BUGS))
        for name in cases
        if options.table in (None, table) and any(fnmatch(name, c) for c in options.cell or "*")
    ]
    if not rows:
        parser().error(f"no such row. The rows are {', '.join([*RATES, *BUGS])}.")
    print(f"Python {platform.python_version()} on {platform.machine()}")
    stopped, last = {}, None
    for number, (table, name) in enumerate(rows):
        if table != last:
            print(tables.header(last := table))
        field = contenders(table, name, options.only or TOOLS, options.frontrun_python)
        records = {who: [] for who in field}
        repeats, seconds = (options.repeats, options.seconds)
        if table == "bugs":
            repeats, seconds = 1, options.limit
        for repeat in range(repeats):
            for who in field[:: -1 if (number + repeat) % 2 else 1]:
                got, reason = who.measure(table, name, seconds)
                records[who] += got
                if reason:
                    stopped[name, who] = reason
        print(tables.ROWS[table](name, records), flush=True)
    print()
    for (name, who), reason in stopped.items():
        print(f"- {name}, {who.tool} ({who.mode}) stopped: {reason[:120]}")
    return int(any(who.tool == US for _, who in stopped))


sys.exit(main())
