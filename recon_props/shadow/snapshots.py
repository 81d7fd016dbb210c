"""A turn's real balances, in one file with the rates and the reset mark that came with them."""

import json
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from recon_props.shadow.database import Database, file_list, parquet
from recon_props.shadow.intake.reader import Reader, Table
from recon_props.shadow.store import Store


@dataclass(frozen=True)
class Snapshot:
    path: Path
    reset: bool
    rates: dict[str, Decimal]


def draft(reader: Reader, balances: Table, rates: Table | None, reset: bool) -> Path:
    checked = reader.balances(balances)
    given = [] if rates is None else reader.db.rows(f"FROM {parquet(reader.rates(rates))}")
    about = {"reset": bool(reset), "rates": {code: f"{rate:f}" for code, rate in given}}
    path = reader.store.draft(".parquet")
    reader.db.save(f"FROM {parquet(checked)}", path, {"shadow": json.dumps(about)})
    return path


def read(db: Database, store: Store, turn: int) -> Snapshot | None:
    path = store.snapshot(turn)
    if not path.exists():
        return None
    about = json.loads(
        db.value(f"SELECT value FROM parquet_kv_metadata({file_list(path)}) WHERE key = 'shadow'")
    )
    rates = {code: Decimal(rate) for code, rate in about["rates"].items()}
    return Snapshot(path, about["reset"], rates)
