"""The `recon-props shadow` commands."""

import typer

app = typer.Typer(
    help="Check a single-entry money log against real balances.", no_args_is_help=True
)
