"""The text of the files that `init` writes, for each stack."""

from __future__ import annotations

from dataclasses import dataclass
from textwrap import indent

ADAPTER, TEST = "tests/ledger_adapter.py", "tests/test_recon_props.py"
SETTINGS = """\
[tool.recon-props]
domain = "financial"
ledger = "tests.ledger_adapter:Adapter"
"""

_TRANSFER = "transfer(key, source, destination, amount)"
_OPEN, _BALANCE = "open_account(account.id, floor=account.floor)", "balance(account_id)"


@dataclass(frozen=True)
class Stack:
    #: Imports of the standard library and of other packages, and what runs once, at import.
    standard: str = "from decimal import Decimal\n"
    others: str = ""
    set_up: str = "# e.g. import bank\n"
    #: The body of `__init__`, if it needs one.
    make: str = ""
    #: An example of a call of the ledger: `{}` is the method with its arguments, and `{use}`
    #: is where a `return` would stand.
    call: str = "{use}self.bank.{}"
    #: What the ledger's functions are given first.
    first: str = ""
    is_async: bool = False
    sandbox: bool = False


STACKS = {
    "plain": Stack(make="self.bank = bank.Bank()"),
    "asyncio": Stack(make="self.bank = bank.Bank()", call="{use}await self.bank.{}", is_async=True),
    "sqlite3": Stack(
        standard="import sqlite3\nfrom contextlib import closing\nfrom decimal import Decimal\n",
        set_up="""\
# e.g. import bank

# A private file, put back before each schedule as this import leaves it. If your code opens
# its own connections, point it here instead of using connect(), as with bank.PATH = DATABASE.
DATABASE = sandbox.path("ledger.db")


def connect():
    # Connect as your application does: its isolation_level decides which races there are.
    return closing(sqlite3.connect(DATABASE))


with connect() as connection:
    # e.g. connection.executescript(bank.SCHEMA)
    raise NotImplementedError("fill in how the tables are made")
""",
        call="with connect() as connection:\n    {use}bank.{}",
        first="connection, ",
        sandbox=True,
    ),
    "sqlalchemy": Stack(
        others="from sqlalchemy import create_engine\nfrom sqlalchemy.orm import sessionmaker\n",
        set_up="""\
# e.g. import bank

# A private database, put back before each schedule as this import leaves it. If yours runs on
# PostgreSQL, test on that: sandbox.postgres_url().replace("://", "+psycopg://", 1)
engine = create_engine(f"sqlite:///{sandbox.path('ledger.db')}")
Session = sessionmaker(engine)

# e.g. bank.Base.metadata.create_all(engine)
raise NotImplementedError("fill in how the tables are made")
""",
        call="with Session() as session:\n    {use}bank.{}",
        first="session, ",
        sandbox=True,
    ),
    "django": Stack(
        standard="import os\nfrom decimal import Decimal\n"
        "from urllib.parse import parse_qsl, urlsplit\n",
        others="import django\nfrom django.conf import settings\n"
        "from django.core.management import call_command\n",
        set_up="""\
$settings

# A private PostgreSQL or SQLite database, put back before each schedule as it is migrated here.
database = settings.DATABASES["default"]
if "postg" in database["ENGINE"]:
    url = urlsplit(sandbox.postgres_url())
    address = {"host": url.hostname, "port": url.port, **dict(parse_qsl(url.query))}
    database.update(NAME=url.path[1:], USER=url.username, PASSWORD=url.password or "")
    database.update(HOST=address["host"], PORT=address["port"])
else:
    database.update(ENGINE="django.db.backends.sqlite3", NAME=sandbox.path("ledger.db"))
django.setup()
call_command("migrate", run_syncdb=True, verbosity=0)

# Models can be imported only now.
# e.g. from bank import services as bank
""",
        call="{use}bank.{}",
        sandbox=True,
    ),
}

_ADAPTER = '''\
"""How recon-props calls this project's ledger.

Replace each NotImplementedError with a call of your own code, as in the example above it.
Then check the result with `recon-props doctor`.
"""

{standard}
{others}from recon_props import Account, LedgerSpec, Rejected{sandbox}

{set_up}

class Adapter:
    """Each instance is a new, empty ledger. Take no lock here: that would hide the races."""

    # What the ledger promises. With overdraft=True it has no floors, and with idempotent=False
    # a key is only a label.
    spec = LedgerSpec(currencies={{"USD": 2}}, overdraft=False, idempotent=True)
{make}
    {kind} open_account(self, account: Account) -> None:
        """Open it empty. account.floor is the least that it may hold, or None for no limit."""
{open}

    {kind} balance(self, account_id: str) -> Decimal:
        """In whole units, such as Decimal("12.34"), and positive for money that it holds."""
{balance}

    {kind} transfer(self, key: str, source: str, destination: str, amount: Decimal) -> None:
        """Move the amount once, however often the key is sent. Raise Rejected to refuse."""
{transfer}

    # Each of these lets more be checked, and `recon-props doctor` says what: post(transaction),
    # entries(), reverse(key), lookup(key).
'''
_SUITE = '''\
"""A test for each pattern of recon-props."""

from recon_props import suite
from tests.ledger_adapter import Adapter

TestLedger = suite(Adapter)
'''
_COMMAND = '''\
"""Runs recon-props in a process of its own, since its adapter points Django at a sandbox."""

import subprocess
import sys
from pathlib import Path


def test_the_ledger_passes(pytestconfig):
    command = [sys.executable, "-m", "recon_props", "run"]
    for name in ("seed", "iterations"):
        if (value := pytestconfig.getoption(f"recon_{name}")) is not None:
            command.append(f"--{name}={value}")
    done = subprocess.run(command, cwd=Path(__file__).parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
'''


def _to_fill_in(what: str, example: str) -> str:
    return f'{indent(example, "# e.g. ")}\nraise NotImplementedError("fill in {what}")'


def adapter(name: str, django_settings: str | None = None) -> str:
    stack = STACKS[name]

    def call(method: str, use: str = "") -> str:
        return stack.call.format(method.replace("(", f"({stack.first}", 1), use=use)

    def body(what: str, example: str) -> str:
        return indent(_to_fill_in(what, example), " " * 8)

    refusing = f"try:\n{indent(call(_TRANSFER), '    ')}\nexcept bank.Refused as error:\n"
    refusing += "    raise Rejected(str(error)) from error"
    module = django_settings or "config.settings"
    naming = f'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "{module}")'
    naming = naming if django_settings else _to_fill_in("the settings module", naming)
    make = f"\n    def __init__(self) -> None:\n{body('__init__()', stack.make)}\n"
    return _ADAPTER.format(
        standard=stack.standard,
        others=f"{stack.others}\n" if stack.others else "",
        sandbox=", sandbox" if stack.sandbox else "",
        set_up=stack.set_up.replace("$settings", naming),
        make=make if stack.make else "",
        kind="async def" if stack.is_async else "def",
        open=body("open_account()", call(_OPEN)),
        balance=body("balance()", call(_BALANCE, "return ")),
        transfer=body("transfer()", refusing),
    )


def pytest_file(name: str) -> str:
    return _COMMAND if name == "django" else _SUITE
