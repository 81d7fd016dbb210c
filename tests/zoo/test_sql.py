"""Each bug of the SQL zoo is found, no twin raises an alarm, and every search replays.

RECON_PROPS_SEEDS=10 tries that many seeds, and every pattern on each twin.
"""

import os

import pytest

from recon_props.run.shards import Shard
from recon_props.zoo.catalog import pairs
from recon_props.zoo.sql.styles import async_drivers, drivers
from tests.engine.drivers.support import needs_postgres
from tests.zoo.harness import search, subject_of

SEEDS = range(1, 1 + int(os.environ.get("RECON_PROPS_SEEDS", "1")))
THOROUGH = len(SEEDS) > 1
ON_SQLITE = (drivers.Sqlite, drivers.SqlAlchemyOnSqlite, async_drivers.Aiosqlite)
EXAMPLES = 8

every_pair = pytest.mark.parametrize(
    "pair",
    [
        pytest.param(
            pair, id=pair.name, marks=() if pair.twin.driver in ON_SQLITE else needs_postgres
        )
        for pair in pairs("sql")
    ],
)


@every_pair
def test_the_bug_is_found(pair):
    for seed in SEEDS:
        failures, _ = search(subject_of(pair.buggy, seed), [pair.pattern], iterations=250)
        assert pair.check in failures, f"seed {seed} found only {list(failures)}"


@every_pair
def test_the_twin_raises_no_alarm_and_its_search_replays(pair):
    for seed in SEEDS:
        subject = subject_of(pair.twin, seed)
        for pattern in subject.patterns if THOROUGH else [pair.pattern]:
            first, again = (Shard(pattern, 0, EXAMPLES)(subject) for _ in range(2))
            assert [(f.check, f.expected, f.actual) for f in first.failures] == []
            assert first.digest == again.digest
            if THOROUGH and seed == 1:
                assert [(f.check, f.actual) for f in Shard(pattern)(subject).failures] == []
