"""Does each zoo reproducer still fail after random edits?  python -m tests.benchmarks.edits [N]"""

import sys
import tempfile
from pathlib import Path

from recon_props.testing.library import LedgerViolation
from tests.zoo.edits import edited_zoo, run_reproducer
from tests.zoo.generate import PAIRS, path_of


def survives(pair, zoo):
    try:
        run_reproducer(path_of(pair).read_text().replace("recon_props.zoo", zoo))
    except LedgerViolation as failure:
        return failure.violations[0].check == pair.check
    return False


def main(rounds):
    with tempfile.TemporaryDirectory() as folder:
        sys.path.append(folder)
        zoos = [edited_zoo(Path(folder), seed) for seed in range(1, rounds + 1)]
        lost = [(pair.name, zoo) for zoo in zoos for pair in PAIRS if not survives(pair, zoo)]
    print(f"{rounds * len(PAIRS) - len(lost)} of {rounds * len(PAIRS)} still fail", *lost)
    return bool(lost)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 5))
