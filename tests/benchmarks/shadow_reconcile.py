"""Times `shadow reconcile`, from JSON Lines to a stored verdict, beside a plain Python loop.

python tests/benchmarks/shadow_reconcile.py [--rows 1000000 10000000] [--repeat 3]
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from decimal import Decimal
from pathlib import Path

ACCOUNTS = 50_000
CURRENCIES = (("USD", 1), ("EUR", 0.8), ("JPY", 160), ("GBP", 0.5))
SETTINGS = '[tool.recon-props.shadow]\nreasons = {wage = "wages", upkeep = "upkeep"}\n'


def generate(folder, rows):
    """A clean turn: 3 rows in 4 are halves of transfers, and no rates are given."""
    draw = random.Random(1)
    cents = [10**9] * ACCOUNTS
    write_balances(folder / "opening.jsonl", cents)
    count = 0

    def row(kind, account, amount, other=None):
        nonlocal count
        count += 1
        cents[account] += amount
        code, rate = CURRENCIES[account % 4]
        party = f'"counterpartyType":"character","counterpartyId":"{other}",'
        file.write(
            f'{{"id":"tx{count}","turn":1,"type":"{kind}","subjectType":"character",'
            f'"subjectId":"{account}","amount":{amount / 100:.2f},"currencyCode":"{code}",'
            f'"anchorAmount":{amount / 100 / rate:.6f},{"" if other is None else party}'
            f'"createdAt":"2026-03-01T12:00:00Z","emitSite":"game/{kind}.py:12"}}\n'
        )

    with (folder / "rows.jsonl").open("w") as file:
        while count < rows:
            one, amount = draw.randrange(ACCOUNTS), draw.randrange(1, 10**6)
            if draw.random() < 0.6 and count + 2 <= rows:
                other = draw.randrange(ACCOUNTS // 4) * 4 + one % 4
                row("pay", one, -amount, other)
                row("receive", other, amount, one)
            else:
                row(*(("wage", one, amount) if amount % 2 else ("upkeep", one, -amount)))
    write_balances(folder / "closing.jsonl", cents)
    (folder / "pyproject.toml").write_text(SETTINGS)


def write_balances(path, cents):
    with path.open("w") as file:
        for number, held in enumerate(cents):
            account = f"character:{number}:{CURRENCIES[number % 4][0]}"
            file.write(f'{{"account":"{account}","balance":{held / 100:.2f}}}\n')


def plain_loop():
    """Only compares flows with balances and matches parties. It stores nothing."""
    decode = json.JSONDecoder(parse_float=Decimal).decode
    gaps, pairs = defaultdict(Decimal), defaultdict(Decimal)
    for name, sign in (("opening.jsonl", 1), ("closing.jsonl", -1)):
        with open(name) as file:
            for each in map(decode, file):
                gaps[each["account"]] += sign * each["balance"]
    with open("rows.jsonl") as file:
        for row in map(decode, file):
            subject = f"{row['subjectType']}:{row['subjectId']}"
            gaps[f"{subject}:{row['currencyCode']}"] += row["amount"]
            if "counterpartyId" in row:
                other = f"{row['counterpartyType']}:{row['counterpartyId']}"
                pairs[min(subject, other), max(subject, other), row["currencyCode"]] += row[
                    "amount"
                ]
    print("red" if any(gaps.values()) or any(pairs.values()) else "green")


def measure(folder, *arguments):
    """Seconds, CPU seconds and peak MB of one Python process, and what it printed."""
    start = time.perf_counter()
    with subprocess.Popen(
        [sys.executable, *arguments], cwd=folder, stdout=subprocess.PIPE
    ) as child:
        output = child.stdout.read().decode()
        _, _, usage = os.wait4(child.pid, 0)
    seconds = time.perf_counter() - start
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, output


def compare(rows, repeat, with_loop):
    shadow = ("-m", "recon_props", "shadow")
    runs = defaultdict(list)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        generate(folder, rows)
        for _ in range(repeat):
            shutil.rmtree(folder / ".vibeflow", ignore_errors=True)
            measure(folder, *shadow, "snapshot", "opening.jsonl", "--turn", "0")
            files = ("--rows", "rows.jsonl", "--balances", "closing.jsonl")
            *figures, output = measure(folder, *shadow, "reconcile", *files, "--json")
            verdict = json.loads(output)
            assert (verdict["status"], verdict["entriesChecked"]) == ("green", rows), verdict
            runs["shadow reconcile"].append(figures)
            if with_loop:
                *figures, output = measure(folder, str(Path(__file__).absolute()), "--loop")
                assert output == "green\n"
                runs["plain loop"].append(figures)
    for way, figures in runs.items():
        seconds, cpu, peak = sorted(figures)[len(figures) // 2]
        print(f"{rows:>10,} rows  {way:<16} {seconds:6.2f} s  {cpu:6.2f} s CPU  {peak:6.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[1_000_000])
    parser.add_argument("--repeat", type=int, default=3, help="the median run is shown")
    parser.add_argument("--loop", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.loop:
        plain_loop()
    else:
        for size in options.rows:
            compare(size, options.repeat, with_loop=size == options.rows[0])
