"""larzledger 0.1.0, a bookkeeping journal with no locks, overdraft rule or keys."""

import threading

from larzledger import Ledger, LedgerError

from recon_props import Entry, LedgerSpec, Leg, Rejected


class Adapter:
    spec = LedgerSpec(overdraft=True, idempotent=False)

    def __init__(self):
        self.ledger = Ledger()

    def open_account(self, account):
        self.ledger.account(account.id, "income" if account.type == "revenue" else account.type)

    def balance(self, account_id):
        return self.ledger.balance(account_id)

    def post(self, transaction):
        draft = self.ledger.transaction(transaction.key)
        for leg in transaction.legs:
            (draft.debit if leg.side == "debit" else draft.credit)(leg.account, leg.amount)
        try:
            draft.commit()
        except LedgerError as error:
            raise Rejected(str(error)) from error

    def entries(self):
        return [
            Entry(done.description, [_leg(*posting) for posting in done.postings])
            for done in self.ledger.journal()
        ]


def _leg(account, debit, credit):
    return Leg(account, "debit" if debit else "credit", debit or credit)


class WithLock(Adapter):
    """Reads take the lock too, or they would see half a posting."""

    def __init__(self):
        super().__init__()
        self.lock = threading.Lock()

    def balance(self, account_id):
        with self.lock:
            return super().balance(account_id)

    def post(self, transaction):
        with self.lock:
            super().post(transaction)

    def entries(self):
        with self.lock:
            return super().entries()
