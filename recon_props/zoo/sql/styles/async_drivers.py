"""Transactions through each async driver, all with the same face."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import cache
from importlib import import_module
from typing import Any, Protocol

from recon_props.zoo.sql.styles.databases import SQLITE, Result, placeholders, postgres_url
from recon_props.zoo.sql.styles.drivers import bound, result_of

AsyncRun = Callable[..., Awaitable[Result]]


class AsyncDriver(Protocol):
    def transaction(self) -> AbstractAsyncContextManager[AsyncRun]: ...


class Aiosqlite:
    """A connection for each transaction. Closing it rolls back what was not committed."""

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncRun]:
        async with import_module("aiosqlite").connect(SQLITE) as connection:

            async def run(sql: str, *values: object) -> Result:
                async with connection.execute(sql, values) as cursor:
                    return Result(await cursor.fetchall(), cursor.rowcount)

            yield run
            await connection.commit()


class Asyncpg:
    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncRun]:
        connection = await import_module("asyncpg").connect(postgres_url())

        async def run(sql: str, *values: object) -> Result:
            sql = placeholders(sql, "${}")
            if sql.startswith("SELECT"):
                return Result(await connection.fetch(sql, *values), 0)
            return Result([], int((await connection.execute(sql, *values)).split()[-1]))

        try:
            async with connection.transaction():
                yield run
        finally:
            await connection.close()


class AsyncPsycopg:
    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncRun]:
        psycopg = import_module("psycopg")
        async with await psycopg.AsyncConnection.connect(postgres_url()) as connection:

            async def run(sql: str, *values: object) -> Result:
                cursor = await connection.execute(placeholders(sql, "%s"), values)
                return Result(
                    await cursor.fetchall() if cursor.description else [], cursor.rowcount
                )

            yield run


@cache
def _engine(url: str) -> Any:
    return import_module("sqlalchemy.ext.asyncio").create_async_engine(url)


class AsyncSqlAlchemyOnSqlite:
    def url(self) -> str:
        return f"sqlite+aiosqlite:///{SQLITE}"

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[AsyncRun]:
        async with _engine(self.url()).begin() as connection:

            async def run(sql: str, *values: object) -> Result:
                return result_of(await connection.execute(*bound(sql, values)))

            yield run


class AsyncSqlAlchemyOnPostgres(AsyncSqlAlchemyOnSqlite):
    def url(self) -> str:
        return postgres_url().replace("://", "+asyncpg://", 1)
