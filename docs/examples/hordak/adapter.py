"""django-hordak on PostgreSQL: a bookkeeping journal, whose triggers keep each entry balanced."""

from collections import defaultdict

import dj_database_url
import django
from django.conf import settings
from django.core.management import call_command
from django.db.transaction import atomic

from recon_props import Entry, LedgerSpec, Leg, Rejected, sandbox

settings.configure(
    DATABASES={"default": dj_database_url.parse(sandbox.postgres_url())},
    INSTALLED_APPS=["django.contrib.contenttypes", "mptt", "hordak"],
    DEFAULT_CURRENCY="USD",
    HORDAK_INTERNAL_CURRENCY="USD",
    USE_TZ=True,
)
django.setup()
call_command("migrate", verbosity=0)

from hordak import models  # noqa: E402
from moneyed import Money  # noqa: E402

TYPES = {"asset": "AS", "liability": "LI", "revenue": "IN", "expense": "EX", "equity": "EQ"}


class Adapter:
    spec = LedgerSpec(overdraft=True, idempotent=False)

    def __init__(self):
        self.accounts = {}

    def open_account(self, account):
        self.accounts[account.id] = models.Account.objects.create(
            name=account.id, type=TYPES[account.type], currencies=[account.currency]
        )

    def post(self, transaction):
        if any(leg.account not in self.accounts for leg in transaction.legs):
            raise Rejected("no such account")
        with atomic():  # hordak leaves this to its caller
            entry = models.Transaction.objects.create(description=transaction.key)
            for leg in transaction.legs:
                amount = {leg.side: Money(leg.amount, "USD")}
                account = self.accounts[leg.account]
                models.Leg.objects.create(transaction=entry, account=account, **amount)

    def balance(self, account_id):
        return self.accounts[account_id].get_simple_balance()["USD"].amount

    def entries(self):
        legs = defaultdict(list)
        columns = "transaction_id", "transaction__description", "transaction__timestamp"
        rows = models.Leg.objects.order_by("transaction_id", "id")
        for *entry, name, debit, credit in rows.values_list(
            *columns, "account__name", "debit", "credit"
        ):
            legs[tuple(entry)].append(Leg(name, "debit" if debit else "credit", debit or credit))
        return [Entry(key, found, at) for (_, key, at), found in legs.items()]
