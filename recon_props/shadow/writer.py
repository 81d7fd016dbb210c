"""The three things that change a store. Each reads all its input before it keeps any."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import duckdb

from recon_props.errors import CannotRun
from recon_props.shadow import journal, snapshots
from recon_props.shadow.database import connect, parquet
from recon_props.shadow.drain import drain
from recon_props.shadow.emit import described
from recon_props.shadow.intake.reader import Reader, Table
from recon_props.shadow.reconcile import judge
from recon_props.shadow.settings import Settings
from recon_props.shadow.store import Attempt, Store
from recon_props.shadow.verdict import Reconciliation


@dataclass(frozen=True)
class Closing:
    """A snapshot, as it was given."""

    balances: Table
    rates: Table | None = None
    reset: bool = False


@contextmanager
def _writing(store: Store, settings: Settings) -> Iterator[Reader]:
    try:
        with store.writing(), connect(store.scratch) as db:
            yield Reader(db, store, settings.columns)
    except (OSError, duckdb.Error) as error:
        raise CannotRun(_explained(store, error)) from error


def _explained(store: Store, error: Exception) -> str:
    first_line = described(error).partition("\n")[0]
    if isinstance(error, OSError | duckdb.IOException):
        return f"The store at {store.root} cannot be used: {first_line}"
    if isinstance(error, duckdb.OutOfRangeException | duckdb.ConversionException):
        return f"A sum of the turn's amounts is over the limit of 20 digits: {first_line}"
    return described(error) if isinstance(error, CannotRun) else f"The shadow failed: {first_line}"


def ingest(
    store: Store, settings: Settings, files: Sequence[Path], turn: int | None
) -> dict[int, int]:
    with _writing(store, settings) as reader:
        return journal.add(reader.db, store, [reader.rows(file, turn) for file in files])


def snapshot(store: Store, settings: Settings, turn: int, closing: Closing) -> int:
    with _writing(store, settings) as reader:
        draft = snapshots.draft(reader, closing.balances, closing.rates, closing.reset)
        accounts = reader.db.value(f"SELECT count(*) FROM {parquet(draft)}")
        store.put(draft, store.snapshot(turn))
        return int(accounts)


def reconcile(
    store: Store,
    settings: Settings,
    turn: int | None,
    files: Sequence[Path] = (),
    closing: Closing | None = None,
    *,
    unattended: bool = False,
) -> Reconciliation:
    """Refused input leaves the turn as it was, unless nobody is there to read the refusal."""
    with _writing(store, settings) as reader:
        attempt = None if turn is None else Attempt(store, turn)
        try:
            rows = [reader.rows(file, turn) for file in files]
            balances = closing and snapshots.draft(
                reader, closing.balances, closing.rates, closing.reset
            )
            if attempt is None:
                attempt = Attempt(store, _newest_turn(reader, rows, bool(balances)))
            if rows:
                journal.add(reader.db, store, rows)
            if balances:
                store.put(balances, store.snapshot(attempt.turn))
            drain(reader)
            record = judge(reader.db, store, settings, attempt.turn)
            attempt.commit(record)
            return Reconciliation.from_dict(record)
        except Exception as error:
            if attempt and isinstance(error, CannotRun) and not unattended:
                attempt.withdraw()
            elif attempt:
                with suppress(OSError):  # on a full disk the open attempt itself reads as red
                    failed = Reconciliation.failed(attempt.turn, _explained(store, error))
                    attempt.commit(failed.to_dict())
            raise
        finally:
            if attempt:
                attempt.close()


def _newest_turn(reader: Reader, rows: Sequence[Path], closing: bool) -> int:
    turn = reader.db.value(f"SELECT max(turn) FROM {parquet(*rows)}") if rows else None
    if turn is not None:
        return int(turn)
    if rows:
        raise CannotRun("The rows are empty, so they name no turn. Give --turn.")
    drain(reader)
    if (newest := next(reader.store.turns(), None)) is None:
        raise CannotRun(
            f"{reader.store.root} holds no turn to reconcile. Give --rows and --balances, "
            "or another --store."
        )
    if closing and reader.store.snapshot(newest).exists():
        raise CannotRun(f"Turn {newest} has its balances. Give --turn, to say whose these are.")
    return newest
