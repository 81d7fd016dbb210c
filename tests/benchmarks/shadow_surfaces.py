"""Times each shadow command, the endpoint and MCP on a small, a long and a wide store.

python tests/benchmarks/shadow_surfaces.py
"""

import asyncio
import json
import os
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import httpx
from mcp import Client, StdioServerParameters

sys.path.insert(0, str(Path(__file__).parents[2]))

from recon_props.shadow import ShadowLedger
from tests.benchmarks import shadow_reconcile
from tests.shadow.builders import COMMAND, command, serving

#: Turns, and rows in each.
STORES = {"small": (1, 1000), "long": (1000, 1000), "wide": (1, 1_000_000)}
ACCOUNT = "character:4:USD"
API = "api/admin/ledger"


def milliseconds(action, repeat=5):
    times = []
    for _ in range(repeat):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def run(*arguments):
    done = command(*arguments)
    assert done.returncode < 2, done.stderr


def build(turns, rows):
    """A long store's earlier turns are copies of one, which saves minutes and reads the same."""
    shadow_reconcile.ACCOUNTS = rows // 20 // 4 * 4
    shadow_reconcile.generate(Path(), rows)
    shadow = ShadowLedger()
    shadow.snapshot(0, "opening.jsonl")
    shadow.reconcile(rows=["rows.jsonl"], balances="closing.jsonl")
    for turn in range(-1, -turns, -1):
        copy = shutil.copytree(shadow.store.folder(1), shadow.store.folder(turn)) / "verdict.json"
        copy.write_text(json.dumps(json.loads(copy.read_text()) | {"turn": turn}))
    return shadow


async def over_mcp(arguments):
    async with Client(StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"])) as mcp:
        await mcp.call_tool("trace_ledger", arguments)
        start = time.perf_counter()
        for _ in range(5):
            assert not (await mcp.call_tool("trace_ledger", arguments)).is_error
        return (time.perf_counter() - start) * 200


def surfaces(shadow):
    yield "Python trace()", milliseconds(shadow.trace)
    yield "Python trace(account)", milliseconds(lambda: shadow.trace(account=ACCOUNT))
    yield "Python trace(entity), every row", milliseconds(lambda: shadow.trace(entity="char"))
    with (
        serving("serve") as (url, token),
        httpx.Client(
            base_url=url.partition("#")[0],
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
        ) as http,
    ):
        for path in ("reconciliation?trend=200", f"trace?account={ACCOUNT}"):
            took = milliseconds(lambda path=path: http.get(f"{API}/{path}").raise_for_status())
            yield f"HTTP {path.partition('=')[0]}", took
    yield "MCP trace_ledger()", asyncio.run(over_mcp({}))
    yield "MCP trace_ledger(account)", asyncio.run(over_mcp({"account": ACCOUNT}))
    for line in ("trace", f"trace --account {ACCOUNT}", "report", "reconcile"):
        yield line.removesuffix(ACCOUNT), milliseconds(lambda line=line: run(*line.split()))
    yield "snapshot", milliseconds(lambda: run("snapshot", "closing.jsonl", "--turn", 1))
    yield "ingest, again", milliseconds(lambda: run("ingest", "rows.jsonl"), 1)
    yield "ingest", milliseconds(lambda: run("ingest", "rows.jsonl", "--store", "new"), 1)


if __name__ == "__main__":
    table = defaultdict(list)
    for size in STORES.values():
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            for name, took in surfaces(build(*size)):
                table[name].append(f"{took:8.0f}")
            os.chdir("/")
    print(f"{'ms':<34}" + "".join(f"{name:>8}" for name in STORES))
    for name, cells in table.items():
        print(f"{name:<34}{''.join(cells)}")
