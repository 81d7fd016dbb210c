"""The same ledger behaves the same through every driver."""

from functools import cache

import pytest

from recon_props import Scenario, explore, fault, transfer
from recon_props.run.simulator import Simulator
from recon_props.zoo.sql.styles import async_drivers, drivers
from recon_props.zoo.sql.styles.wallets import (
    CREDIT,
    FUNDS,
    AsyncWallets,
    Wallets,
    require_funds,
)
from tests.engine.drivers.support import (
    TWO_DEBITS,
    errors,
    findings,
    needs_postgres,
    plays,
    ring,
    transcript,
)

ON_SQLITE = [
    drivers.Sqlite,
    drivers.SqlAlchemyOnSqlite,
    async_drivers.Aiosqlite,
    async_drivers.AsyncSqlAlchemyOnSqlite,
]
ON_POSTGRES = [
    drivers.Psycopg,
    drivers.Psycopg2,
    drivers.SqlAlchemyOnPostgres,
    async_drivers.Asyncpg,
    async_drivers.AsyncPsycopg,
    async_drivers.AsyncSqlAlchemyOnPostgres,
]
every_driver = pytest.mark.parametrize(
    "driver", ON_SQLITE + [pytest.param(driver, marks=needs_postgres) for driver in ON_POSTGRES]
)


class ChecksApart(Wallets):
    def move(self, key, source, destination, cents):
        require_funds(self.database.read(FUNDS, source), cents)
        super().move(key, source, destination, cents)

    def debit(self, run, account, cents):
        run(CREDIT, -cents, account)


class AsyncChecksApart(AsyncWallets):
    async def move(self, key, source, destination, cents):
        async with self.database.transaction() as run:
            require_funds((await run(FUNDS, source)).rows, cents)
        await super().move(key, source, destination, cents)

    async def debit(self, run, account, cents):
        await run(CREDIT, -cents, account)


def through(driver, blocking=Wallets, awaiting=AsyncWallets):
    base = blocking if hasattr(driver, "read") else awaiting
    return type(base.__name__, (base,), {"driver": driver, "__module__": __name__})


@cache
def correct(driver):
    return Simulator(through(driver))


@every_driver
def test_a_race_is_found_and_told_with_its_sql(driver):
    found = explore(through(driver, ChecksApart, AsyncChecksApart), TWO_DEBITS, schedules=30)
    violation = found.violations[0]
    assert (violation.check, violation.confidence) == ("LEDGER-NON-NEGATIVE-BALANCE", 1.0)
    told = repr(violation.story)
    assert "SELECT cents, floor FROM accounts WHERE id" in told
    assert "COMMIT" in told


@every_driver
def test_a_correct_ledger_raises_no_alarm_and_replays_step_for_step(driver):
    first, again = (plays(correct(driver), ring(3), 10) for _ in range(2))
    assert not findings(first)
    assert transcript(first) == transcript(again)


@every_driver
def test_sixty_clients_find_connections(driver):
    crowd = Scenario({"a": "100", "b": "0"}, [[transfer("a", "b", "1")]] * 60)
    played = plays(correct(driver), crowd, 1)
    assert not findings(played)
    assert not errors(played)


@every_driver
@pytest.mark.parametrize(
    ("kind", "lands"), [("write-error", False), ("commit-lost", False), ("commit-landed", True)]
)
def test_a_fault_is_the_drivers_own_error(driver, kind, lands):
    pay = transfer("a", "b", "80", fault=fault(kind, 2 if kind == "write-error" else 1))
    (play,) = plays(correct(driver), Scenario({"a": "100", "b": "0"}, [[pay]]), 1)
    (struck,) = [attempt for attempt in play.history.attempts if attempt.fault]
    assert not play.findings
    assert f"injected {kind}" in struck.error.message
    assert struck.error.kind in (
        *("OperationalError", "DBAPIError", "DiskFull", "DiskFullError"),
        *("TransactionResolutionUnknown", "TransactionResolutionUnknownError"),
    )
    tried_again = any(a.posting.key.endswith("-again") for a in play.history.attempts)
    assert tried_again != lands


@pytest.mark.parametrize(
    "driver", ON_SQLITE[2:] + [pytest.param(d, marks=needs_postgres) for d in ON_POSTGRES[3:]]
)
def test_a_task_may_be_cancelled_at_any_statement(driver):
    for at in range(1, 1 + correct(driver).workload.sites["cancel"]):
        clients = [
            [transfer("a", "b", "30", fault=fault("cancel", at))],
            [transfer("a", "b", "30")],
        ]
        played = plays(correct(driver), Scenario({"a": "100", "b": "0"}, clients), 3)
        assert not findings(played)
        assert errors(played) == {"CancelledError"}
