"""Transactions through each blocking driver, all with the same face."""

import sqlite3
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache, partial
from importlib import import_module
from typing import Any, Protocol

from recon_props.zoo.sql.styles.databases import SQLITE, Result, placeholders, postgres_url

Run = Callable[..., Result]


class Driver(Protocol):
    def transaction(self) -> AbstractContextManager[Run]: ...
    def read(self, sql: str, *values: object) -> list[Any]: ...
    def close(self) -> None: ...


class OnePerThread:
    """A DB-API connection for each thread, which begins its transactions itself."""

    begin, style = "BEGIN", "%s"

    def __init__(self) -> None:
        self.local = threading.local()
        self.opened: list[Any] = []

    def connect(self) -> Any:
        raise NotImplementedError

    def run(self, sql: str, *values: object) -> Result:
        if not hasattr(self.local, "connection"):
            self.local.connection = self.connect()
            self.opened.append(self.local.connection)
        cursor = self.local.connection.cursor()
        cursor.execute(placeholders(sql, self.style), values)
        return Result(cursor.fetchall() if cursor.description else [], cursor.rowcount)

    @contextmanager
    def transaction(self) -> Iterator[Run]:
        self.run(self.begin)
        try:
            yield self.run
        except BaseException:
            self.run("ROLLBACK")
            raise
        self.run("COMMIT")

    def read(self, sql: str, *values: object) -> list[Any]:
        return self.run(sql, *values).rows

    def close(self) -> None:
        for connection in self.opened:
            connection.close()


class Sqlite(OnePerThread):
    begin, style = "BEGIN IMMEDIATE", "?"

    def connect(self) -> Any:
        return sqlite3.connect(SQLITE, isolation_level=None, check_same_thread=False)


class Psycopg(OnePerThread):
    def connect(self) -> Any:
        return import_module("psycopg").connect(postgres_url(), autocommit=True)


class Psycopg2(OnePerThread):
    def connect(self) -> Any:
        connection = import_module("psycopg2").connect(postgres_url())
        connection.autocommit = True
        return connection


def bound(sql: str, values: tuple[object, ...]) -> tuple[Any, dict[str, object]]:
    """The arguments of SQLAlchemy's `execute`."""
    named = {f"p{number}": value for number, value in enumerate(values, 1)}
    return import_module("sqlalchemy").text(placeholders(sql, ":p{}")), named


def result_of(result: Any) -> Result:
    return Result(result.fetchall() if result.returns_rows else [], result.rowcount)


@cache
def _engine(url: str) -> Any:
    """Like an application's, it and its pool last as long as the process."""
    return import_module("sqlalchemy").create_engine(url)


def _run(connection: Any, sql: str, *values: object) -> Result:
    return result_of(connection.execute(*bound(sql, values)))


class SqlAlchemyOnSqlite:
    def __init__(self) -> None:
        self.engine = _engine(self.url())

    def url(self) -> str:
        return f"sqlite:///{SQLITE}"

    @contextmanager
    def transaction(self) -> Iterator[Run]:
        with self.engine.begin() as connection:
            yield partial(_run, connection)

    def read(self, sql: str, *values: object) -> list[Any]:
        with self.engine.connect() as connection:
            return _run(connection, sql, *values).rows

    def close(self) -> None:
        """The pool keeps its connections."""


class SqlAlchemyOnPostgres(SqlAlchemyOnSqlite):
    def url(self) -> str:
        return postgres_url().replace("://", "+psycopg2://", 1)
