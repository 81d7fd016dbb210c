"""A private, in-memory DuckDB connection, and the one way that a value gets into its SQL."""

import glob
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal, localcontext
from pathlib import Path
from typing import Any

import duckdb

from recon_props.errors import CannotRun
from recon_props.shadow.money import EXACT, written
from recon_props.shadow.verdict import Json

MONEY = "DECIMAL(38,18)"
#: Past this, DuckDB spills to the store's scratch folder.
MEMORY_LIMIT = "1GB"
# Most columns hold ids and amounts that no dictionary or Bloom filter helps; trying doubles the
# time of a write.
_PARQUET = "FORMAT parquet, COMPRESSION lz4, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 1000"
_QUIET = "SET enable_progress_bar = false"


def literal(value: str | Path | Decimal | int | None) -> str:
    """Views and COPY take no parameters, and binding one makes DuckDB import pandas."""
    if value is None:
        return "NULL"
    if isinstance(value, Decimal):
        return f"'{value:f}'::{MONEY}"
    if isinstance(value, int):
        return str(value)
    text = str(value).encode(errors="backslashreplace").decode().replace("'", "''")
    return "('" + text.replace("\0", "' || chr(0) || '") + "')" if "\0" in text else f"'{text}'"


def among(expression: str, values: Iterable[str]) -> str:
    listing = ", ".join(map(literal, values))
    return f"{expression} IN ({listing})" if listing else "false"


def struct(types: Mapping[str, str]) -> str:
    return (
        "{" + ", ".join(f"{literal(key)}: {literal(value)}" for key, value in types.items()) + "}"
    )


def file_list(*paths: Path) -> str:
    """DuckDB takes every path as a pattern."""
    return "[" + ", ".join(literal(glob.escape(str(path.absolute()))) for path in paths) + "]"


def parquet(*paths: Path) -> str:
    return f"read_parquet({file_list(*paths)}, hive_partitioning = false)"


class Database:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self._connection = connection

    @contextmanager
    def for_thread(self) -> Iterator["Database"]:
        """The same database and memory limit, for queries that run beside this one's."""
        with self._connection.cursor() as connection:
            connection.execute(_QUIET)
            yield Database(connection)

    def run(self, sql: str) -> None:
        self._connection.execute(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(sql).fetchall()

    def stream(self, sql: str) -> Iterator[tuple[Any, ...]]:
        result = self._connection.execute(sql)
        while some := result.fetchmany(10_000):
            yield from some

    def value(self, sql: str) -> Any:
        """The first column of the first row, or None."""
        return next((row[0] for row in self.rows(sql)), None)

    def records(self, sql: str) -> list[Json]:
        """Rows as a verdict holds them: by column name, with money as decimal strings."""
        result = self._connection.execute(sql)
        names = [column[0] for column in result.description]
        return [
            {
                name: written(value) if isinstance(value, Decimal) else value
                for name, value in zip(names, row, strict=True)
            }
            for row in result.fetchall()
        ]

    def save(self, select: str, path: Path, metadata: Mapping[str, str] | None = None) -> int:
        """Writes a Parquet file and gives the number of its rows."""
        extra = f", KV_METADATA {struct(metadata)}" if metadata else ""
        return int(self.value(f"COPY ({select}) TO {literal(path)} ({_PARQUET}{extra})"))

    def save_by(self, column: str, select: str, folder: Path) -> list[tuple[int, Path, int]]:
        """Writes each integer in `column` to Parquet files of its own, in one pass.

        Gives each file's integer, its path and the number of its rows.
        """
        options = f"PARTITION_BY ({column}), WRITE_PARTITION_COLUMNS true, RETURN_STATS true"
        files = self.rows(f"COPY ({select}) TO {literal(folder)} ({_PARQUET}, {options})")
        return [
            (int(Path(name).parent.name.removeprefix(f"{column}=")), Path(name), count)
            for name, count, *_ in files
        ]


@contextmanager
def connect(scratch: Path | None = None) -> Iterator[Database]:
    """Without `scratch` it has nowhere to write."""
    if tuple(map(int, duckdb.__version__.split(".")[:2])) < (2, 0):
        raise CannotRun(
            f"DuckDB {duckdb.__version__} reads JSON numbers inexactly. "
            'Upgrade it with: pip install "duckdb>=2.0.1"'
        )
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
        "preserve_insertion_order": False,
        "memory_limit": MEMORY_LIMIT,
        "temp_directory": str(scratch / "spill") if scratch else "",
    }
    try:
        with duckdb.connect(config=config) as connection, localcontext(EXACT):
            connection.execute(_QUIET)
            yield Database(connection)
    except RuntimeError as error:
        # DuckDB wraps Ctrl-C and sys.exit() from a signal handler; they belong to the application.
        if isinstance(error.__cause__, KeyboardInterrupt | SystemExit):
            raise error.__cause__ from None
        raise
