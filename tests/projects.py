"""A throwaway project, and the real commands run in it."""

import json
import os
import subprocess
import sys
import textwrap

WALLET = """\
import threading
from decimal import Decimal

from recon_props import Rejected


class Fixed:
    def __init__(self):
        self.lock = threading.Lock()
        self.balances, self.floors, self.paid = {}, {}, set()

    def open_account(self, account):
        self.balances[account.id] = Decimal(0)
        self.floors[account.id] = account.floor

    def balance(self, account_id):
        with self.lock:
            return self.balances[account_id]

    def check(self, source, destination, amount):
        floor = self.floors.get(source, 0)
        if not {source, destination} <= self.balances.keys():
            raise Rejected("no such account")
        if floor is not None and self.balances[source] - amount < floor:
            raise Rejected("too little")

    def move(self, key, source, destination, amount):
        if key not in self.paid:
            self.balances[source] -= amount
            self.balances[destination] += amount
            self.paid.add(key)

    def transfer(self, key, source, destination, amount):
        with self.lock:
            self.check(source, destination, amount)
            self.move(key, source, destination, amount)


class Racy(Fixed):
    def transfer(self, key, source, destination, amount):
        self.check(source, destination, amount)
        with self.lock:
            self.move(key, source, destination, amount)
"""
DEBITS = "CONCURRENT-DEBITS-SAME-ACCOUNT"
QUICK = ("--iterations", "10", "--pattern", DEBITS)


def start(root, *words, module="recon_props", **env):
    unset = ("GITHUB", "PYTEST_XDIST_WORKER")
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(unset)}
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *words],
        cwd=root,
        env={**inherited, **env},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def command(root, *words, typed="", **options):
    with start(root, *words, **options) as process:
        try:
            out, err = process.communicate(typed, timeout=400)
        finally:
            process.terminate()
    return subprocess.CompletedProcess(words, process.returncode, out, err)


class Project:
    def __init__(self, root, ledger="wallet:Fixed", settings="", domain="financial"):
        self.root = root
        named = f'ledger = "{ledger}"\n' if ledger else ""
        self.write("pyproject.toml", f'[tool.recon-props]\ndomain = "{domain}"\n{named}{settings}')
        self.write("wallet.py", WALLET)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def adapter(self, source):
        """`mine.py`, which has what wallet.py has; its line numbers start after two imports."""
        self.write("mine.py", "import os, time\nfrom wallet import *\n" + textwrap.dedent(source))

    def start(self, *words, **options):
        return start(self.root, *words, **options)

    def command(self, *words, **options):
        return command(self.root, *words, **options)

    def pytest(self, *words, **env):
        return self.command("-q", "-p", "no:cacheprovider", *words, module="pytest", **env)

    def run(self, *words, **env):
        """The exit status, and what `--json` printed."""
        done = self.command("run", "--json", *words, **env)
        assert done.returncode != 2, done.stderr
        return done.returncode, json.loads(done.stdout)

    def reproducers(self, result):
        folder = self.root / ".vibeflow/artifacts/reconciliation" / result["runId"]
        return sorted((folder / "generated-tests").glob("*.py"))

    @property
    def report(self):
        return self.root / ".vibeflow/reports/reconciliation-report.md"
