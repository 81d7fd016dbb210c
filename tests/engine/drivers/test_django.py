"""A Django ledger, in a process of its own because Django's settings are global."""

import pytest

from tests.engine.drivers.support import needs_postgres, python

PROJECT = """
    import os
    from decimal import Decimal
    from urllib.parse import urlsplit

    import django
    from django.conf import settings
    from django.db import connection, models, transaction

    from recon_props import LedgerSpec, Rejected, Scenario, explore, sandbox, transfer

    if os.environ["STORAGE"] == "sqlite":
        database = {"ENGINE": "django.db.backends.sqlite3", "NAME": sandbox.path("db")}
    else:
        url = urlsplit(sandbox.postgres_url())
        database = {"ENGINE": "django.db.backends.postgresql", "NAME": url.path[1:]}
        database |= dict(HOST=url.hostname, PORT=url.port, USER=url.username, PASSWORD=url.password)
    settings.configure(DATABASES={"default": database})
    django.setup()

    class Purse(models.Model):
        name = models.TextField(primary_key=True)
        cents = models.BigIntegerField(default=0)
        limited = models.BooleanField()

        class Meta:
            app_label = "shop"

    with connection.schema_editor() as editor:
        editor.create_model(Purse)

    class Locks:
        spec = LedgerSpec(idempotent=False)

        def open_account(self, account):
            Purse.objects.create(name=account.id, limited=account.floor is not None)

        def transfer(self, key, source, destination, amount):
            with transaction.atomic():
                self.move(Purse.objects.select_for_update(), source, destination, amount)

        def move(self, purses, source, destination, amount):
            purse, cents = purses.get(name=source), int(amount * 100)
            if purse.limited and purse.cents < cents:
                raise Rejected
            with transaction.atomic():
                purse.cents -= cents
                purse.save()
                Purse.objects.filter(name=destination).update(cents=models.F("cents") + cents)

        def balance(self, account_id):
            return Decimal(Purse.objects.get(name=account_id).cents) / 100

    class LosesAnUpdate(Locks):
        def transfer(self, key, source, destination, amount):
            self.move(Purse.objects, source, destination, amount)

    race = Scenario({"a": "100", "b": "0"}, [[transfer("a", "b", "80")]] * 2)
    for ledger in (LosesAnUpdate, Locks):
        print([(v.check, v.confidence) for v in explore(ledger, race, 30).violations][:1])
"""


@pytest.mark.parametrize("storage", ["sqlite", pytest.param("postgres", marks=needs_postgres)])
def test_a_lost_update_is_found_and_row_locks_cure_it(tmp_path, storage):
    said = python(tmp_path, PROJECT, STORAGE=storage)
    assert said == "[('LEDGER-CONSERVATION', 1.0)]\n[]\n"
