"""A correct bank in each stack, with the names that the templates' examples use."""

import re

from tests.onboarding.projects import BANK, FIX

PLAIN = BANK[: BANK.index("    def transfer")] + FIX
ASYNCIO = re.sub(r"def (?!__)", "async def ", PLAIN).replace("threading", "asyncio")
ASYNCIO = ASYNCIO.replace("with self", "async with self")

_HEAD = """
from decimal import Decimal

class Refused(Exception):
    pass

def cents(amount):
    return None if amount is None else int(amount * 100)
"""

SQLITE = f"""import sqlite3
{_HEAD}
SCHEMA = '''CREATE TABLE accounts (id PRIMARY KEY, cents, floor, CHECK (cents >= floor));
CREATE TABLE paid (key PRIMARY KEY);'''

def open_account(db, name, floor):
    with db:
        db.execute("INSERT INTO accounts VALUES (?, 0, ?)", (name, cents(floor)))

def balance(db, name):
    [[held]] = db.execute("SELECT cents FROM accounts WHERE id = ?", (name,))
    return Decimal(held) / 100

def transfer(db, key, source, destination, amount):
    try:
        with db:
            if db.execute("INSERT OR IGNORE INTO paid VALUES (?)", (key,)).rowcount:
                for leg in ((-cents(amount), source), (cents(amount), destination)):
                    sql = "UPDATE accounts SET cents = cents + ? WHERE id = ?"
                    if not db.execute(sql, leg).rowcount:
                        raise Refused("no such account")
    except sqlite3.IntegrityError:
        raise Refused("insufficient funds")
"""

SQLALCHEMY = f"""from sqlalchemy import BigInteger, Column, String, orm
{_HEAD}
Base = orm.declarative_base()

class Account(Base):
    __tablename__ = "accounts"
    id, cents, floor = Column(String, primary_key=True), Column(BigInteger), Column(BigInteger)

class Paid(Base):
    __tablename__ = "paid"
    key = Column(String, primary_key=True)

def open_account(session, name, floor):
    session.add(Account(id=name, cents=0, floor=cents(floor)))
    session.commit()

def balance(session, name):
    return Decimal(session.get(Account, name).cents) / 100

def transfer(session, key, source, destination, amount):
    session.connection().exec_driver_sql("BEGIN IMMEDIATE")
    if session.get(Paid, key):
        return
    payer, payee = session.get(Account, source), session.get(Account, destination)
    if not (payer and payee):
        raise Refused("no such account")
    if payer.floor is not None and payer.cents - cents(amount) < payer.floor:
        raise Refused("insufficient funds")
    payer.cents -= cents(amount)
    payee.cents += cents(amount)
    session.add(Paid(key=key))
    session.commit()
"""

_MODELS = """from django.db import models

class Account(models.Model):
    id = models.TextField(primary_key=True)
    cents, floor = models.BigIntegerField(default=0), models.BigIntegerField(null=True)

class Paid(models.Model):
    key = models.TextField(primary_key=True)
"""
_SERVICES = f"""from django.db import transaction
from django.db.models import F, Q
from bank.models import Account, Paid
{_HEAD}
def open_account(name, floor):
    Account.objects.create(id=name, floor=cents(floor))

def balance(name):
    return Decimal(Account.objects.get(id=name).cents) / 100

@transaction.atomic
def transfer(key, source, destination, amount):
    Paid.objects.create(key=key)
    units = cents(amount)
    payer = Account.objects.filter(Q(floor=None) | Q(cents__gte=F("floor") + units), id=source)
    if not payer.update(cents=F("cents") - units):
        raise Refused("insufficient funds")
    if not Account.objects.filter(id=destination).update(cents=F("cents") + units):
        raise Refused("no such account")
"""


def django(engine):
    database = {"ENGINE": f"django.db.backends.{engine}", "NAME": "production"}
    return {
        "manage.py": 'os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_settings")\n',
        "site_settings.py": f'INSTALLED_APPS = ["bank"]\nDATABASES = {{"default": {database}}}\n',
        "bank/__init__.py": "",
        "bank/models.py": _MODELS,
        "bank/services.py": _SERVICES,
    }


PROJECTS = {
    "plain": {"bank.py": PLAIN},
    "asyncio": {"bank.py": ASYNCIO},
    "sqlite3": {"bank.py": SQLITE},
    "sqlalchemy": {"bank.py": SQLALCHEMY},
    "django": django("sqlite3"),
}
