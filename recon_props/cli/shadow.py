"""The `recon-props shadow` commands."""

import atexit
import gc
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from recon_props.errors import CannotRun

if TYPE_CHECKING:
    from recon_props.shadow import ShadowLedger

app = typer.Typer(
    help="Check a single-entry money log against real balances.", no_args_is_help=True
)

LOOPBACK = "127.0.0.1"
Store = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="The store. Default: shadow, in the output folder."),
]
Rates = Annotated[Path | None, typer.Option(metavar="FILE", help="currencyCode and rate.")]
Reset = Annotated[bool, typer.Option("--reset", help="Take the balances as a new baseline.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")]
_OFF = "The shadow ledger is turned off, so nothing was stored."


@app.callback()
def _exit_quickly() -> None:
    # On its way out Python searches all that it has imported for cycles, which takes about a
    # quarter of a short command's time. Every file of the store is closed by then.
    atexit.register(gc.freeze)


def _ledger(store: Path | None) -> "ShadowLedger":
    from recon_props.shadow import ShadowLedger

    return ShadowLedger(store)


def _show(answer: dict[str, Any], as_json: bool) -> None:
    import json

    from recon_props.shadow.terminal import render

    print(json.dumps(answer, indent=2) if as_json else render(answer))


@app.command()
def ingest(
    files: Annotated[list[Path], typer.Argument(help="JSON Lines, CSV or Parquet.")],
    turn: Annotated[int | None, typer.Option(help="The turn of rows that have none.")] = None,
    store: Store = None,
) -> None:
    """Store files of rows: all of them, or none if a row is bad."""
    from recon_props.shadow.wording import counted

    shadow = _ledger(store)
    new = shadow.ingest(*files, turn=turn)
    where = f"turn {min(new)}" if len(new) == 1 else counted(len(new), "turn")
    done = f"Stored {counted(sum(new.values()), 'new row')} in {where}."
    print(done if shadow.settings.enabled else _OFF)


@app.command()
def snapshot(
    file: Annotated[Path, typer.Argument(help="account and balance.")],
    turn: Annotated[int, typer.Option(help="The turn that these balances close.")],
    rates: Rates = None,
    reset: Reset = False,
    store: Store = None,
) -> None:
    """Store the real balances at the end of a turn."""
    from recon_props.shadow.wording import counted

    shadow = _ledger(store)
    accounts = shadow.snapshot(turn, file, rates, reset)
    done = f"Stored {counted(accounts, 'balance')} for turn {turn}."
    print(done if shadow.settings.enabled else _OFF)


@app.command()
def reconcile(
    turn: Annotated[
        int | None, typer.Option(help="Default: the newest in --rows, else in the store.")
    ] = None,
    rows: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Ingest first.")] = None,
    balances: Annotated[Path | None, typer.Option(metavar="FILE", help="Snapshot first.")] = None,
    rates: Rates = None,
    reset: Reset = False,
    as_json: AsJson = False,
    store: Store = None,
) -> None:
    """Judge a turn. Exits 0 for green or amber, 1 for red, 2 if it could not run."""
    shadow = _ledger(store)
    if not shadow.settings.enabled:
        raise CannotRun(
            "The shadow ledger is turned off, so there is no data to judge. Turn it on with "
            "RECON_PROPS_LEDGER_SHADOW=1, or `enabled` under [tool.recon-props.shadow]."
        )
    verdict = shadow.reconcile(turn, rows=rows or (), balances=balances, rates=rates, reset=reset)
    _show(verdict.to_dict(), as_json)
    raise typer.Exit(int(verdict.status == "red"))


@app.command()
def trace(
    turn: Annotated[int | None, typer.Option(help="The newest verdict at or before it.")] = None,
    account: Annotated[str | None, typer.Option(metavar="ID", help="List its entries.")] = None,
    entity: Annotated[str | None, typer.Option(help="Any fragment of an account.")] = None,
    page: Annotated[int, typer.Option(help="Which page of entries.")] = 1,
    as_json: AsJson = False,
    store: Store = None,
) -> None:
    """Show a turn's verdict, and the entries that touch an account."""
    _show(_ledger(store).trace(turn, account, entity, page), as_json)


@app.command()
def report(store: Store = None) -> None:
    """Print the latest verdict as Markdown, for a daily report."""
    from recon_props.shadow.report import markdown

    print(markdown(_ledger(store)))


@app.command()
def serve(host: Host = LOOPBACK, port: Port = 9731, store: Store = None) -> None:
    """Serve the dashboard and the admin endpoint, behind a token."""
    from recon_props.shadow.extras import require

    require("serve")
    from recon_props.shadow import access, web

    shadow = _ledger(store)
    access.serve(lambda token: web.create_app(shadow, token=token), host, port, "/")


@app.command()
def mcp(
    http: Annotated[bool, typer.Option("--http", help="Use HTTP and a token, not stdio.")] = False,
    host: Host = LOOPBACK,
    port: Port = 9730,
    store: Store = None,
) -> None:
    """Serve the read-only MCP tool trace_ledger."""
    from recon_props.shadow.extras import require

    require("mcp")
    from recon_props.shadow import access, mcp_server

    shadow = _ledger(store)
    if http:
        access.serve(
            lambda token: mcp_server.create_http_app(shadow, token=token, host=host),
            host,
            port,
            mcp_server.PATH,
        )
    elif (host, port) != (LOOPBACK, 9730):
        raise CannotRun("--host and --port are for HTTP. Add --http.")
    else:
        mcp_server.create_server(shadow).run()


@app.command()
def demo(
    store: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Default: shadow-demo, in the output folder."),
    ] = None,
) -> None:
    """Run a small economy, plant faults in it, and watch each being caught."""
    import os
    import shlex

    from recon_props.project.root import read_project
    from recon_props.shadow.demo import play
    from recon_props.shadow.extras import require

    require("shadow")
    store = store or Path(os.path.relpath(read_project().output_dir / "shadow-demo"))
    for line in play(store):
        print(line)
    where = f"--store {shlex.quote(str(store))}"
    print(f"\nLook closer:\n  recon-props shadow trace {where} --turn 3 --entity ghost")
    print(f"  recon-props shadow serve {where}")
