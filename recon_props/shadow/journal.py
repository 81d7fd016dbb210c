"""The journal: a stored line for each row or given leg, from which every leg is derived."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from recon_props.shadow import incidents
from recon_props.shadow.database import MONEY, Database, among, literal, parquet
from recon_props.shadow.fields import SYSTEM_KINDS
from recon_props.shadow.store import Store, unique_name

UNATTRIBUTED = "unattributed"
IS_SYSTEM = among("kind", SYSTEM_KINDS)
#: `leg` and `legs` are NULL for a row; an entry that was given whole has a line for each leg.
_COLUMNS = {
    **{"id": "VARCHAR", "turn": "BIGINT", "type": "VARCHAR", "leg": "INT", "legs": "INT"},
    **{"kind": "VARCHAR", "ref": "VARCHAR", "currency": "VARCHAR"},
    **{"amount": MONEY, "anchor": MONEY, "implied_rate": "DOUBLE"},
    **dict.fromkeys(("other_kind", "other_ref", "created_at", "site"), "VARCHAR"),
}
#: A retry may come later and from another line of code, and still be the same row.
_IDENTITY = [name for name in _COLUMNS if name not in ("implied_rate", "created_at", "site")]


def _lines(batches: Sequence[Path]) -> str:
    if batches:
        return parquet(*batches)
    nothing = ", ".join(f"NULL::{sql_type} AS {name}" for name, sql_type in _COLUMNS.items())
    return f"(SELECT {nothing} WHERE false)"


def add(db: Database, store: Store, drafts: Sequence[Path]) -> dict[int, int]:
    """Stores what is new in `drafts`, under each line's turn. Gives the new lines of each turn."""
    given = _lines(drafts)
    counts = dict(db.rows(f"SELECT turn, count(*) FROM {given} GROUP BY turn ORDER BY turn"))
    stored = _lines([batch for turn in counts for batch in store.batches(turn)])
    # Hashes are small enough to count in memory; only the few that repeat are compared in full.
    key = "hash(turn, id, leg)"
    db.run(f"""CREATE OR REPLACE TABLE repeated AS
        SELECT key FROM (SELECT {key} AS key FROM {given} UNION ALL SELECT {key} FROM {stored})
        GROUP BY key HAVING count(*) > 1""")
    if len(drafts) == len(counts) == 1 and not db.value("SELECT count(*) FROM repeated"):
        ((turn, count),) = counts.items()
        _keep(store, drafts[0], turn, count)
        return counts
    same = " AND ".join(f"new.{name} IS NOT DISTINCT FROM old.{name}" for name in _IDENTITY)
    fresh = f"""
        FROM {given} WHERE {key} NOT IN (FROM repeated)
        UNION ALL (
            SELECT DISTINCT ON ({", ".join(_IDENTITY)}) *
            FROM (FROM {given} WHERE {key} IN (FROM repeated)) AS new
            ANTI JOIN (FROM {stored} WHERE {key} IN (FROM repeated)) AS old ON {same}
            ORDER BY site, created_at)"""
    if len(counts) == 1:  # a plain write is quicker, and holds less in memory
        draft = store.draft(".parquet")
        saved = [(min(counts), draft, db.save(fresh, draft))]
    else:
        saved = db.save_by("turn", fresh, store.draft(".turns"))
    new = dict.fromkeys(counts, 0)
    for turn, draft, count in sorted(saved):
        if count:
            _keep(store, draft, turn, count)
            new[turn] += count
    return new


def _keep(store: Store, draft: Path, turn: int, count: int) -> None:
    incidents.record_if_late(store, turn, count)
    store.put(draft, store.folder(turn) / f"{unique_name()}.journal.parquet")


def open_turn(
    db: Database, store: Store, turn: int, reasons: Mapping[str, str], one_sided: Iterable[str]
) -> None:
    """Defines `lines`, as stored, and `legs`, in which each row has its contra leg too."""
    is_one_sided = among("lower(type)", (name.lower() for name in one_sided))
    pairs = [f"({literal(row_type)}, {literal(reason)})" for row_type, reason in reasons.items()]
    db.run(f"""
        CREATE VIEW lines AS SELECT *, {is_one_sided} AS one_sided
        FROM {_lines(store.batches(turn))};

        CREATE VIEW legs AS
        SELECT *, kind || ':' || ref || CASE WHEN {IS_SYSTEM} THEN '' ELSE ':' || currency END
            AS account
        FROM (
            SELECT id, type, site, created_at, leg, kind, ref, currency, amount, anchor,
                CASE WHEN {IS_SYSTEM} THEN 'contra' ELSE 'primary' END AS role,
                NOT {IS_SYSTEM} AS in_flow
            FROM lines
            UNION ALL
            SELECT id, type, site, created_at, leg, other_kind, other_ref, currency, -amount,
                -anchor, 'contra', one_sided
            FROM lines WHERE other_kind IS NOT NULL
            UNION ALL
            SELECT id, type, site, created_at, leg,
                CASE WHEN amount > 0 THEN 'mint' ELSE 'sink' END,
                coalesce(reason, '{UNATTRIBUTED}'), currency, -amount, -anchor, 'contra', false
            FROM lines
            LEFT JOIN (VALUES {", ".join(pairs) or "('', '')"}) AS reasons(row_type, reason)
                ON lower(type) = row_type
            WHERE other_kind IS NULL AND leg IS NULL
        )""")
