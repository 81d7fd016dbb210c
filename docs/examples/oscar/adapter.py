"""django-oscar-accounts, on PostgreSQL or, with OSCAR_DATABASE=sqlite, on SQLite."""

import os
from collections import defaultdict
from contextlib import contextmanager
from urllib.parse import urlsplit

import django
import oscar
import oscar.defaults
from django.conf import settings
from django.core.management import call_command
from django.db import transaction

from recon_props import Entry, LedgerSpec, Leg, Rejected, sandbox

if os.environ.get("OSCAR_DATABASE") == "sqlite":
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": sandbox.path("oscar.db")}
else:
    url = urlsplit(sandbox.postgres_url())
    database = {
        "ENGINE": "django.db.backends.postgresql",
        **{"HOST": url.hostname, "PORT": url.port, "NAME": url.path[1:]},
        **{"USER": url.username, "PASSWORD": url.password},
    }
settings.configure(
    DATABASES={"default": database},
    INSTALLED_APPS=[*oscar.INSTALLED_APPS, "oscar_accounts.apps.AccountsConfig"],
    HAYSTACK_CONNECTIONS={"default": {"ENGINE": "haystack.backends.simple_backend.SimpleEngine"}},
    HAYSTACK_SIGNAL_PROCESSOR="haystack.signals.BaseSignalProcessor",  # no search index
    DEFAULT_AUTO_FIELD="django.db.models.AutoField",
    SECRET_KEY="only for this test",
    USE_TZ=True,
    LOGGING={"version": 1, "loggers": {"oscar_accounts": {"level": "CRITICAL"}}},
    **{name: value for name, value in vars(oscar.defaults).items() if name.startswith("OSCAR")},
)
django.setup()
call_command("migrate", "oscar_accounts", verbosity=0)

from oscar_accounts import exceptions, facade, models  # noqa: E402


@contextmanager
def refusals():
    """The facade also wraps database errors in AccountException, and those are not final."""
    try:
        yield
    except (exceptions.InsufficientFunds, models.Account.DoesNotExist) as error:
        raise Rejected(str(error)) from error


class Adapter:
    spec = LedgerSpec(idempotent=False)

    def open_account(self, account):
        limit = None if account.floor is None else -account.floor
        # Account.objects.create fails on Django 4.2.
        models.Account.objects.bulk_create([models.Account(name=account.id, credit_limit=limit)])

    def transfer(self, key, source, destination, amount):
        with refusals():
            accounts = [models.Account.objects.get(name=name) for name in (source, destination)]
            facade.transfer(*accounts, amount, merchant_reference=key)

    def reverse(self, key):
        with refusals():
            facade.reverse(models.Transfer.objects.get(merchant_reference=key))

    def balance(self, account_id):
        return models.Account.objects.values_list("balance", flat=True).get(name=account_id)

    def entries(self):
        legs = defaultdict(list)
        columns = "transfer_id", "transfer__merchant_reference", "transfer__date_created"
        rows = models.Transaction.objects.order_by("id")
        for *transfer, name, amount in rows.values_list(*columns, "account__name", "amount"):
            legs[tuple(transfer)].append(
                Leg(name, "credit" if amount > 0 else "debit", abs(amount))
            )
        return [Entry(key or f"reversal {n}", found, at) for (n, key, at), found in legs.items()]


class WithRowLocks(Adapter):
    """The caller locks both accounts, in one order, before it reads them."""

    def transfer(self, key, source, destination, amount):
        with transaction.atomic():
            accounts = models.Account.objects.filter(name__in=[source, destination])
            list(accounts.order_by("id").select_for_update())
            super().transfer(key, source, destination, amount)
