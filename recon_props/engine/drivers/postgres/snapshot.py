"""A database as the import left it, and the way back there in a millisecond or two."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from recon_props.engine.drivers.postgres.wire import Backend

_PAGE = 8192
#: Resets that drop objects, after which the catalog is vacuumed.
_CATALOG_ROUNDS = 50
_FIRST_USER_OID = 16384
_TABLES = f"""
SELECT c.oid, c.oid::regclass, (
  SELECT string_agg(quote_ident(attname), ', ' ORDER BY attnum) FROM pg_attribute
  WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '')
FROM pg_class c WHERE relkind = 'r' AND relpersistence <> 't' AND oid >= {_FIRST_USER_OID}
ORDER BY c.oid"""
_SEQUENCES = f"""
SELECT oid, oid::regclass FROM pg_class
WHERE relkind = 'S' AND relpersistence <> 't' AND oid >= {_FIRST_USER_OID}"""
#: Each object of the user's that is no part of another, newest first, and how it is dropped.
_OBJECTS = f"""
SELECT objid, format('DROP %s IF EXISTS %s CASCADE',
  replace(replace(type, 'composite ', ''), 'partitioned ', ''), identity)
FROM (
  SELECT classid, objid FROM pg_depend WHERE objid >= {_FIRST_USER_OID} GROUP BY 1, 2
  HAVING NOT bool_or(objsubid = 0 AND (deptype IN ('i', 'e') OR deptype = 'P'))
  UNION SELECT tableoid, oid FROM pg_namespace
  WHERE oid >= {_FIRST_USER_OID} AND nspname NOT LIKE 'pg\\_%') AS found,
  pg_identify_object(classid, objid, 0)
WHERE coalesce(schema, '') NOT LIKE 'pg\\_%' AND type IN (
  'table', 'partitioned table', 'view', 'materialized view', 'sequence', 'index', 'function',
  'procedure', 'type', 'composite type', 'trigger', 'schema', 'extension')
ORDER BY objid DESC"""


@dataclass(frozen=True)
class Table:
    oid: str
    name: str
    columns: str
    has_rows: bool = False
    #: Bytes on disk.
    size: int = 0

    @property
    def refill(self) -> str:
        into = f"{self.name} ({self.columns}) OVERRIDING SYSTEM VALUE"
        return f"INSERT INTO {into} SELECT * FROM pg_temp.first_{self.oid}"

    @property
    def state(self) -> str:
        """Changes with any write. An empty table that has been written to has a page."""
        if not self.has_rows:
            return "''"
        marks = "sum(xmin::text::bigint + xmax::text::bigint)"
        return f"(SELECT concat(count(*), ' ', {marks}) FROM ONLY {self.name})"


class Snapshot:
    def __init__(self, admin: Backend, superuser: bool) -> None:
        self._query = admin.query
        self._superuser = superuser
        self._tables: list[Table] = []
        self._objects: set[str] = set()
        self._states: list[str] = []
        self._rewind = ""
        self._drops = 0
        self._query("SET synchronous_commit = off; SET lock_timeout = '4s'; SET jit = off")

    def take(self) -> None:
        query = self._query
        query("DISCARD TEMP")
        tables = [Table(*row[:3]) for row in query(_TABLES) if row[2]]  # type: ignore[arg-type]
        self._tables = []
        for table in tables:
            if query(f"SELECT FROM ONLY {table.name} LIMIT 1"):
                rows = f"SELECT {table.columns} FROM ONLY {table.name}"
                query(f"CREATE TEMP TABLE first_{table.oid} AS {rows}")
                table = replace(table, has_rows=True)
            self._tables.append(table)
        values = [
            f"setval({oid}, {value}, '{called}')"
            for oid, name in query(_SEQUENCES)
            for value, called in query(f"SELECT last_value, is_called FROM {name}")
        ]
        self._rewind = f"ARRAY[{', '.join(values)}]::bigint[] IS NULL"
        self._adopt_schema()

    def _adopt_schema(self) -> None:
        """Lay the rows out as every later reset will."""
        self._objects = {row[0] for row in self._query(_OBJECTS)}
        self._refill(self._tables, shrink=True)
        self._prepare()
        sizes = self._look()[0]
        self._tables = [replace(t, size=n) for t, n in zip(self._tables, sizes, strict=True)]
        self._states = self._look()[1]

    def _prepare(self) -> None:
        sizes = ", ".join(f"pg_relation_size({table.oid})" for table in self._tables)
        states = ", ".join(table.state for table in self._tables)
        self._query(
            f"DEALLOCATE ALL; PREPARE look AS SELECT ARRAY[{sizes}]::bigint[], "
            f"array_to_string(ARRAY[{states}]::text[], ','), {self._rewind}"
        )

    def _look(self) -> tuple[list[int], list[str]]:
        """Rewind the sequences, and get each table's size and state."""
        sizes, states, _ = self._query("EXECUTE look")[0]
        return [int(size) for size in sizes[1:-1].split(",") if size], states.split(",")

    def restore(self, schema_changed: bool) -> None:
        if schema_changed and not self._drop_new_objects():
            return self._start_empty()
        changed, grown = [], False
        for table, size, now, first in zip(self._tables, *self._look(), self._states, strict=False):
            if now != first or size > table.size:
                changed.append(table)
                # The planner goes by size, and its choice decides the order of rows.
                grown |= size > table.size + _PAGE
        self._refill(changed, grown)
        if any(table.has_rows for table in changed) or not self._superuser:
            self._states = self._look()[1]

    def _refill(self, tables: Sequence[Table], shrink: bool) -> None:
        """Without the VACUUM, new rows would lie among dead ones, in another order each time."""
        if not tables:
            return
        if not self._superuser:
            return self._refill_unprivileged()
        quietly = "SET LOCAL session_replication_role = replica; "
        self._query(quietly + "; ".join(f"DELETE FROM ONLY {table.name}" for table in tables))
        names = ", ".join(table.name for table in tables)
        self._query(f"VACUUM (TRUNCATE {shrink}, INDEX_CLEANUP true) {names}")
        if refills := [table.refill for table in tables if table.has_rows]:
            self._query(quietly + "; ".join(refills))

    def _refill_unprivileged(self) -> None:
        """Foreign keys stay in force, so all tables are emptied, and filled, at once."""
        names = [table.name for table in self._tables]
        fills = [f"t{table.oid} AS ({table.refill})" for table in self._tables if table.has_rows]
        statements = [f"ALTER TABLE {name} DISABLE TRIGGER USER" for name in names]
        statements.append(f"TRUNCATE {', '.join(names)}")
        statements += [f"WITH {', '.join(fills)} SELECT"] if fills else []
        statements.append("SET CONSTRAINTS ALL IMMEDIATE")
        statements += [f"ALTER TABLE {name} ENABLE TRIGGER USER" for name in names]
        self._query("; ".join(statements))

    def _drop_new_objects(self) -> bool:
        """False if the ledger has dropped something that the import made."""
        found = dict(map(tuple, self._query(_OBJECTS)))  # type: ignore[arg-type,var-annotated]
        self._drops += 1
        if not self._drops % _CATALOG_ROUNDS:
            self._query("VACUUM")
        if not self._objects <= found.keys():
            return False
        self._query("; ".join(drop for oid, drop in found.items() if oid not in self._objects))
        return True

    def _start_empty(self) -> None:
        """A ledger that drops its tables and makes them again gets its last ones, with no rows."""
        if names := [name for _, name, _ in self._query(_TABLES)]:
            self._query(f"TRUNCATE {', '.join(names)} RESTART IDENTITY")
        self.take()
