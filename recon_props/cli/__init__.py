"""The `recon-props` command. Each command imports what it needs only when it runs."""

import io
import signal
import sys
import traceback
from typing import Any

import typer

from recon_props.cli import failures, onboarding, shadow, simulator
from recon_props.errors import CannotRun

app = typer.Typer(
    help="Find the concurrency and fault bugs that lose money in a ledger.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    onboarding.init,
    onboarding.doctor,
    simulator.run,
    failures.replay,
    failures.keep,
    simulator.demo,
):
    app.command()(command)
app.add_typer(shadow.app, name="shadow")


class _Pipe(io.FileIO):
    """When its reader leaves, as `head` does, Typer and Rich would exit 1, which means BLOCKED."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def main() -> None:
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) and not stream.isatty():
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            text = io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)
            setattr(sys, name, text)
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that workers are ended too
    try:
        app()
    except CannotRun as error:
        print(error, file=sys.stderr)
        sys.exit(2)
    except Exception:  # Python's own status would be 1, which means BLOCKED
        traceback.print_exc()
        sys.exit(2)
