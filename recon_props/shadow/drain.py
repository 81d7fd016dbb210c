"""Moves emitted rows from the spool into the journal, and counts those that cannot go there."""

from pathlib import Path

from recon_props.shadow import incidents, journal, spool
from recon_props.shadow.database import file_list
from recon_props.shadow.emit import SPOOLED
from recon_props.shadow.intake import rules
from recon_props.shadow.intake.reader import Reader
from recon_props.shadow.verdict import LISTED


def drain(reader: Reader) -> None:
    db, store = reader.db, reader.store
    lines = store.draft(".jsonl")
    with lines.open("wb") as file:
        readings = list(spool.collect(store, file))
    if lines.stat().st_size:
        source = rules.Source(_relation(lines), reader.columns, spooled=True)
        db.run(f"CREATE TABLE spooled AS {rules.rows(source)}")
        draft = store.draft(".parquet")
        if db.save("SELECT * EXCLUDE (line, problem) FROM spooled WHERE problem IS NULL", draft):
            journal.add(db, store, [draft])
        unreadable = "FROM spooled WHERE problem IS NOT NULL"
        for turn, count, findings in db.rows(f"""
            SELECT turn, count(*), min({{
                entryId: id, txType: type, emitSite: site, problem: problem
            }}, {LISTED}) {unreadable} GROUP BY turn"""):
            incidents.record_unreadable(store, turn, count, findings)
        db.run("DROP TABLE spooled")
    if dropped := sum(reading.dropped for reading in readings):
        incidents.record_dropped(store, dropped)
    for reading in readings:
        reading.settle()


def _relation(lines: Path) -> str:
    """A line that is not JSON, as one with half a surrogate pair is not, comes as NULL."""
    cells = ", ".join(f'cells[{n}] AS "{name}"' for n, name in enumerate(SPOOLED[:-1], 1))
    return f"""(
        SELECT 0 AS line, {cells}, CASE WHEN cells IS NULL THEN 'its text is not valid Unicode'
            ELSE cells[{len(SPOOLED)}] END AS unreadable
        FROM read_json({file_list(lines)}, format = 'newline_delimited', records = false,
            columns = {{cells: 'VARCHAR[]'}}, ignore_errors = true, hive_partitioning = false))"""
