"""Rows, files and processes for the shadow ledger's tests."""

import json
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from itertools import count

A, B = "character:a", "character:b"
SETTINGS = {
    "reasons": {"wage": "wages", "tax_paid": "tax", "tax_received": "tax"},
    "closed_reasons": ["tax"],
    "one_sided": ["tip"],
}
COMMAND = (sys.executable, "-m", "recon_props", "shadow")
_ids = count(1)


def row(subject, amount, other=None, *, type="wage", turn=1, currency="USD", **more):
    kind, _, ref = subject.partition(":")
    made = {"id": f"r{next(_ids)}", "turn": turn, "type": type, "subjectType": kind}
    made |= {"subjectId": ref, "amount": amount, "currencyCode": currency}
    if other:
        made["counterpartyType"], _, made["counterpartyId"] = other.partition(":")
    return made | more


def statuses(verdict):
    parts = (verdict.trial_balance, verdict.stock_vs_flow, verdict.money_supply)
    return tuple(part["status"] for part in parts)


def write_lines(path, records):
    path.write_text("".join(json.dumps(each) + "\n" for each in records))
    return path


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def command(*arguments, **options):
    run = [*COMMAND, *map(str, arguments)]
    return subprocess.run(run, capture_output=True, text=True, timeout=120, **options)


@contextmanager
def serving(*arguments, **environment):
    """Runs `serve` or `mcp --http` on a free port. Gives the address and token that it prints."""
    with subprocess.Popen(
        [*COMMAND, *map(str, arguments), "--port", "0"],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | environment,
    ) as server:
        try:
            url = re.fullmatch(r"Serving (\S+)\n", server.stdout.readline())[1]
            yield url, server.stdout.readline().removeprefix("Token: ").strip()
        finally:
            server.terminate()
