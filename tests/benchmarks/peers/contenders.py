"""Which tool runs which case in which modes, and the process in which it does."""

import json
import os
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

US = "recon-props"
TOOLS = (US, "interleave-test", "frontrun", "detangle")

#: The modes that can win. interleave-test's "random" and "dfs" play 50 clients 4 to 20 times
#: more slowly than "pct". frontrun's "random" times out on SQLite and with 50 clients.
MODES = {
    "rates": {
        "threads": {US: ["explore"], "interleave-test": ["pct"], "frontrun": ["dpor", "random"]},
        "tasks": {US: ["explore"], "detangle": ["random", "random+invariant"]},
        "sqlite": {US: ["explore"], "frontrun": ["dpor"]},
    },
    "bugs": {
        "threads": {
            US: ["reproduce", "search"],
            "interleave-test": ["pct", "random", "dfs"],
            "frontrun": ["dpor", "random"],
        },
        "tasks": {US: ["reproduce", "search"], "detangle": ["auto"]},
        "sqlite": {US: ["reproduce", "search"], "frontrun": ["dpor"]},
    },
}
#: Wall seconds after which a measurement is taken to hang.
PATIENCE = 40
ROOT = Path(__file__).parents[3]


@dataclass(frozen=True)
class Contender:
    tool: str
    mode: str
    python: str

    def measure(self, table, name, seconds):
        """Its records, and the reason if it stopped early."""
        command = [self.python, "-m", f"{__package__}.measure"]
        command += [table, name, self.tool, self.mode, str(seconds)]
        if self.tool == "frontrun":
            command.insert(0, str(Path(self.python).with_name("frontrun")))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen(command, cwd=ROOT, process_group=0, **pipes) as process:
            try:
                out, errors = process.communicate(timeout=PATIENCE)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                out, errors = process.communicate()[0], f"no end in {PATIENCE} s"
            except KeyboardInterrupt:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        reason = errors.strip().rpartition("\n")[2] or f"exit {process.returncode}"
        return [*map(json.loads, out.splitlines())], reason if process.returncode else None


def contenders(table, name, tools, frontrun_python):
    kind, _, clients = name.split("/")
    return [
        Contender(tool, mode, frontrun_python if tool == "frontrun" else sys.executable)
        for tool, modes in MODES[table][kind].items()
        for mode in modes
        if tool in tools and (tool, mode, clients) != ("frontrun", "random", "50")
    ]
