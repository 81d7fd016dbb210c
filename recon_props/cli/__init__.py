"""The `recon-props` command. Each command imports what it needs only when it runs."""

import sys

import typer

from recon_props.cli import shadow
from recon_props.errors import CannotRun

app = typer.Typer(
    help="Find the concurrency and fault bugs that lose money in a ledger.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(shadow.app, name="shadow")


def main() -> None:
    try:
        app()
    except CannotRun as error:
        print(error, file=sys.stderr)
        sys.exit(2)
