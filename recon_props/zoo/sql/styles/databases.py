"""The zoo's two databases. Both are made at import, as a project's migrations would be run."""

import re
import sqlite3
from contextlib import closing
from functools import cache
from itertools import count
from typing import Any, NamedTuple

from recon_props import sandbox
from recon_props.errors import CannotRun

SCHEMA = """
CREATE TABLE accounts (id text PRIMARY KEY, cents bigint NOT NULL, floor bigint);
CREATE TABLE postings (key text PRIMARY KEY, source text, destination text, cents bigint);
"""


class Result(NamedTuple):
    rows: list[Any]
    changed: int


@cache
def placeholders(sql: str, style: str) -> str:
    """`sql`, with each `?` written as a driver wants it. `{}` in `style` is its number."""
    numbers = count(1)
    return re.sub(r"\?", lambda _: style.format(next(numbers)), sql)


SQLITE = str(sandbox.path("recon-props-zoo.db"))
with closing(sqlite3.connect(SQLITE)) as _connection:
    _connection.executescript(SCHEMA)


def _migrated() -> str | CannotRun:
    try:
        import psycopg

        url = sandbox.postgres_url("recon-props-zoo")
    except ImportError:
        return CannotRun(
            "The zoo's PostgreSQL ledgers need psycopg: pip install 'psycopg[binary]'."
        )
    except CannotRun as error:
        return error
    with psycopg.connect(url) as connection:
        connection.execute(SCHEMA)
    return url


_POSTGRES = _migrated()


def postgres_url() -> str:
    """Without PostgreSQL, the pairs can still be listed, and those on SQLite run."""
    if isinstance(_POSTGRES, CannotRun):
        raise _POSTGRES
    return _POSTGRES
