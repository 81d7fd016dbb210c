"""The commands that set a project up: `init` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer


def init(
    stack: Annotated[
        str | None,
        typer.Option(help="plain, sqlite3, sqlalchemy, django or asyncio. Default: the project's."),
    ] = None,
) -> None:
    """Write the settings, an adapter to fill in, and a pytest file.

    Nothing is overwritten.
    """
    from recon_props.onboarding.init import initialise

    for line in initialise(Path.cwd(), stack):
        print(line)


def doctor(
    ledger: Annotated[str | None, typer.Option(help="The adapter, as module:name.")] = None,
) -> None:
    """Check the adapter with one client, and say what a run will cover.

    Exits 1 if something is wrong.
    """
    from recon_props.onboarding.doctor import examine
    from recon_props.output.story import printable
    from recon_props.project.settings import load_settings

    wrong = 0
    for remark in examine(load_settings(ledger=ledger)):
        wrong += remark.is_wrong
        label = remark.about.upper() if remark.is_wrong else remark.about
        for line in remark.text.splitlines():
            print(f"{label:<9}{printable(line)}".rstrip())
            label = ""
    problems = (
        f"{wrong} problem{'s' * (wrong != 1)}. Fix {'them' if wrong > 1 else 'it'}, and ask again."
    )
    print(f"\n{problems if wrong else 'Nothing is wrong with one client. Next: recon-props run'}")
    raise typer.Exit(1 if wrong else 0)
