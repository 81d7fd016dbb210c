"""vaulteq on SQLite, with one engine a thread. It honours keys, and has no overdraft rule."""

import threading
from collections import defaultdict
from datetime import datetime
from decimal import Decimal

from vaulteq import engine as vaulteq

from recon_props import Entry, LedgerSpec, Leg, Rejected, sandbox

PATH = str(sandbox.path("vaulteq.db"))
first = vaulteq.LedgerEngine(PATH)
ORGANIZATION = first.create_organization("Test")
first.close()

JOURNAL = """
SELECT e.idempotency_key, e.posted_at, a.code, l.direction, l.amount_minor
FROM journal_line l JOIN journal_entry e ON e.id = l.journal_entry_id
JOIN account a ON a.id = l.account_id ORDER BY l.rowid"""


class Adapter:
    spec = LedgerSpec(overdraft=True)

    def __init__(self):
        self.local = threading.local()
        self.signs = {}

    @property
    def engine(self):
        if not hasattr(self.local, "engine"):
            self.local.engine = vaulteq.LedgerEngine(PATH)
        return self.local.engine

    def open_account(self, account):
        kind = vaulteq.AccountType(account.type.upper())
        side = vaulteq.Direction(account.normal_side.upper())
        self.engine.create_account(ORGANIZATION, account.id, account.id, kind, side)
        self.signs[account.id] = 1 if account.normal_side == "debit" else -1

    def post(self, transaction):
        lines = [
            vaulteq.JournalLineInput(
                leg.account, vaulteq.Direction(leg.side.upper()), int(leg.amount * 100), "USD"
            )
            for leg in transaction.legs
        ]
        try:
            self.engine.post(vaulteq.PostRequest(ORGANIZATION, transaction.key, lines=lines))
        except vaulteq.VaulteqError as error:
            raise Rejected(str(error)) from error

    def balance(self, account_id):
        cents = self.engine.trial_balance(ORGANIZATION).get(account_id, 0)
        return Decimal(cents * self.signs[account_id]).scaleb(-2)

    def entries(self):
        legs = defaultdict(list)
        for key, at, account, side, cents in self.engine.conn.execute(JOURNAL).fetchall():
            legs[key, at].append(Leg(account, side.lower(), Decimal(cents).scaleb(-2)))
        return [Entry(key, found, datetime.fromisoformat(at)) for (key, at), found in legs.items()]
