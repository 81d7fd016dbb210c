"""python-accounting on SQLAlchemy and SQLite: a bookkeeping journal of compound entries."""

from collections import defaultdict
from contextlib import contextmanager
from datetime import datetime

from python_accounting import models
from python_accounting.database.session import get_session
from python_accounting.exceptions import AccountingExeption
from python_accounting.transactions import JournalEntry
from sqlalchemy import create_engine

from recon_props import Entry, LedgerSpec, Leg, Rejected, sandbox

engine = create_engine(f"sqlite:///{sandbox.path('accounting.db')}")
models.Base.metadata.create_all(engine)
with get_session(engine) as first:
    entity = models.Entity(name="Test")
    first.add(entity)
    first.commit()
    dollar = models.Currency(name="Dollar", code="USD", entity_id=entity.id)
    first.add(dollar)
    first.commit()
    OURS, DOLLAR = {"entity_id": entity.id}, dollar.id

Types = models.Account.AccountType
TYPES = {"asset": Types.CURRENT_ASSET, "liability": Types.CURRENT_LIABILITY}


@contextmanager
def session():
    with get_session(engine) as opened:
        opened.entity = opened.get(models.Entity, OURS["entity_id"])
        yield opened


class Adapter:
    spec = LedgerSpec(account_types=TYPES.keys(), overdraft=True, idempotent=False)

    def __init__(self):
        self.ids, self.signs = {}, {}

    def open_account(self, account):
        with session() as db:
            kind = TYPES[account.type]
            row = models.Account(name=account.id, account_type=kind, currency_id=DOLLAR, **OURS)
            db.add(row)
            db.commit()
            self.ids[account.id] = row.id
        self.signs[account.id] = 1 if account.normal_side == "debit" else -1

    def post(self, transaction):
        main, *others = transaction.legs
        try:
            with session() as db:
                entry = JournalEntry(
                    narration=transaction.key,
                    transaction_date=datetime.now(),
                    account_id=self.ids[main.account],
                    main_account_amount=main.amount,
                    credited=main.side == "credit",
                    compound=True,
                    **OURS,
                )
                db.add(entry)
                db.flush()
                items = [self.line_item(leg) for leg in others]
                db.add_all(items)
                db.flush()
                for item in items:
                    entry.line_items.add(item)
                db.add(entry)
                entry.post(db)
        except (AccountingExeption, KeyError) as error:
            raise Rejected(str(error)) from error

    def line_item(self, leg):
        where = {"account_id": self.ids[leg.account], "credited": leg.side == "credit"}
        return models.LineItem(narration="leg", amount=leg.amount, **where, **OURS)

    def balance(self, account_id):
        with session() as db:
            account = db.get(models.Account, self.ids[account_id])
            return account.closing_balance(db) * self.signs[account_id]

    def entries(self):
        names, legs = {number: name for name, number in self.ids.items()}, defaultdict(list)
        with session() as db:
            for row in db.query(models.Ledger).order_by(models.Ledger.id):
                leg = Leg(names[row.post_account_id], row.entry_type.name.lower(), row.amount)
                legs[row.transaction.narration].append(leg)
        return [Entry(key, found) for key, found in legs.items()]
