"""Times the commands on the reference ledger:  python -m tests.benchmarks.command"""

import os
import sys
import tempfile
import time
from pathlib import Path

from tests.projects import QUICK, Project


def measure(label, project, *words, **options):
    """The peak memory is that of the largest process."""
    began = time.perf_counter()
    with project.start(*words, **options) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds, megabytes = time.perf_counter() - began, usage.ru_maxrss / 1024
    print(f"| {label} | {seconds:.2f} | {megabytes:.0f} | {process.returncode} |")
    sys.stdout.flush()


def main():
    print("| Command | Seconds | MB | Exit |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        reference = Project(Path(folder, "reference"), ledger=None)
        racy = Project(Path(folder, "racy"), "wallet:Racy")
        _, result = racy.run(*QUICK)
        measure("`--help`", reference, "--help")
        measure("`run`", reference, "run")
        measure("`run --workers 1`", reference, "run", "--workers", "1")
        for count in ("250", "2500"):
            measure(f"`run --iterations {count}`", reference, "run", "--iterations", count)
        crowd = ("--max-concurrency", "500", "--iterations", "10")
        measure(f"`run {' '.join(crowd)}`", reference, "run", *crowd)
        measure("`replay` of a double spend", racy, "replay")
        test = str(racy.reproducers(result)[0])
        measure("its reproducer, under pytest", racy, "-q", test, module="pytest")


if __name__ == "__main__":
    main()
