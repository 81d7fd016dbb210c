"""The commands about failures that a run has found: `replay` and `keep`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer


def replay(
    what: Annotated[
        str | None,
        typer.Argument(help="A violation id, a run id or a reproducer. Default: the latest run."),
    ] = None,
    ledger: Annotated[str | None, typer.Option(help="Try it on this adapter instead.")] = None,
    pdb: Annotated[
        bool, typer.Option("--pdb", help="Stop in pdb at the step that breaks the check.")
    ] = False,
) -> None:
    """Run a failure again, and tell its story.

    Exits 0 if it is fixed, and otherwise as `run` would.
    """
    from recon_props.output.results import BLOCKED, EXIT_CODES, NEEDS_REVISION, PASS
    from recon_props.output.story import tell
    from recon_props.project.settings import load_settings
    from recon_props.testing.replay import debugging, replay_all

    failing = []
    with debugging() if pdb else nullcontext():
        for name, violation in replay_all(load_settings(ledger=ledger), what, ledger):
            if violation is None:
                print(f"{name}: does not fail any more")
            elif not pdb:  # else it was told before the debugger stopped
                print(f"{tell(violation)}\n")
            failing += [violation.is_canonical] if violation else []
    raise typer.Exit(EXIT_CODES[BLOCKED if any(failing) else NEEDS_REVISION if failing else PASS])


def keep(
    run: Annotated[
        str | None, typer.Argument(help="A run id. Default: the latest that failed.")
    ] = None,
    to: Annotated[Path | None, typer.Option(help="Default: tests/reproducers.")] = None,
) -> None:
    """Copy a run's reproducers into the project's tests.

    In a file that is already there, only the generated region is rewritten.
    """
    from recon_props.files import read_text
    from recon_props.output import artifacts, regions
    from recon_props.project.settings import load_settings

    settings = load_settings()
    folder = to.absolute() if to else settings.root / "tests" / "reproducers"
    found = artifacts.find_run(settings.output_dir, run)
    for test in sorted((found / artifacts.TESTS).glob("test_*.py")):
        done = regions.place(read_text(test), folder / test.name)
        print(f"{done:<9}  {artifacts.shown(folder / test.name, settings.root)}")
