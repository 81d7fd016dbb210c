"""Writes the zoo's reproducers into generated/:  python -m tests.zoo.generate"""

from pathlib import Path

from recon_props.output.reproducer import Origin, reproducer
from recon_props.run.subject import name_of
from recon_props.zoo.catalog import pairs
from tests.zoo.found import found

FOLDER = Path(__file__).parents[2] / "generated"
PAIRS = [*pairs("threads"), *pairs("tasks")]


def path_of(pair):
    return FOLDER / f"test_{pair.name}.py"


def text_of(pair):
    return reproducer(found(pair), Origin(name_of(pair.buggy), "python -m tests.zoo.generate", {}))


if __name__ == "__main__":
    for stale in FOLDER.glob("test_*.py"):
        stale.unlink()
    for each in PAIRS:
        path_of(each).write_text(text_of(each), encoding="utf-8")
