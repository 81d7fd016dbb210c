"""The commands that search: `run` and `demo`."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

#: Each worker is a process that imports the ledger.
MAX_WORKERS = 256


def run(
    ledger: Annotated[str | None, typer.Option(help="The adapter, as module:name.")] = None,
    seed: Annotated[int | None, typer.Option(help="Default: 1337.")] = None,
    iterations: Annotated[
        int | None, typer.Option(help="Examples a pattern. Default: 1000.")
    ] = None,
    max_concurrency: Annotated[int | None, typer.Option(help="Most clients. Default: 50.")] = None,
    ring_size: Annotated[int | None, typer.Option(help="Fix the size of the ring.")] = None,
    pattern: Annotated[
        list[str] | None, typer.Option(help="Only this pattern; repeatable.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=MAX_WORKERS, help="Processes. Default: one a core.")
    ] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on a Dask cluster.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Search the ledger for bugs, and give a verdict.

    Exits 0 for PASS, 1 for BLOCKED, 3 for NEEDS_REVISION, and 2 if the run could not be made.
    """
    from recon_props.output import github, report
    from recon_props.output.results import EXIT_CODES
    from recon_props.output.terminal import Terminal
    from recon_props.run import gate

    settings = gate.admit(
        Path.cwd(),
        ledger=ledger,
        seed=seed,
        iterations=iterations,
        max_concurrency=max_concurrency,
        ring_size=ring_size,
        patterns=pattern or None,
    )
    stream = sys.stderr if as_json else sys.stdout
    with Terminal(stream) as terminal:
        result, filed = gate.decide(settings, terminal, workers, dask)
    terminal.ended(result, filed)
    github.publish(result, filed, stream)
    if as_json:
        print(json.dumps(report.as_json(result, filed), indent=2))
    raise typer.Exit(EXIT_CODES[result.verdict])


def demo() -> None:
    """Catch a double spend in a bundled wallet, then pass the fixed wallet."""
    import inspect
    import tempfile

    from recon_props.output.results import BLOCKED, PASS
    from recon_props.output.terminal import Terminal
    from recon_props.project.settings import Settings
    from recon_props.run import gate
    from recon_props.zoo.threads.double_spend import FixedWallet, Wallet

    verdicts = []
    for wallet, heading in (
        (Wallet, "1. This wallet checks the funds before it takes its lock."),
        (FixedWallet, "3. The fix: check the funds under the lock."),
    ):
        with tempfile.TemporaryDirectory() as folder, Terminal(sys.stdout) as terminal:
            root, ledger = Path(folder), f"{wallet.__module__}:{wallet.__name__}"
            terminal.say(f"{heading}\n", "bold")
            terminal.say(inspect.getsource(wallet.transfer))
            settings = Settings(root, root / ".vibeflow", "financial", ledger, iterations=100)
            result, filed = gate.decide(settings, terminal)
            terminal.verdict(result)
            for each in filed[:1]:
                terminal.say("\n2. Its reproducer fails until the bug is fixed.\n", "bold")
                terminal.say((root / each.test).read_text(encoding="utf-8"))
            verdicts.append(result.verdict)
    raise typer.Exit(0 if verdicts == [BLOCKED, PASS] else 1)
