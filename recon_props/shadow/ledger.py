"""`ShadowLedger`, the application's one handle. Emitting needs only the standard library."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from recon_props.errors import CannotRun
from recon_props.project.root import read_project
from recon_props.shadow.emit import Encoder, described, unreadable
from recon_props.shadow.extras import require
from recon_props.shadow.money import turn_number
from recon_props.shadow.settings import read_settings
from recon_props.shadow.spool import Spool, log
from recon_props.shadow.store import Store
from recon_props.shadow.verdict import Json, Reconciliation

File = str | os.PathLike[str]
Values = Mapping[str, Any] | File


class ShadowLedger:
    """A store, and the settings by which it is judged. Threads and forked children may share it.

    The keywords are `enabled`, `tolerance`, `reasons`, `closed_reasons`, `one_sided` and
    `columns`. Those not given come from `[tool.recon-props.shadow]`.
    """

    def __init__(self, store: File | None = None, **settings: Any) -> None:
        project = read_project()
        self.settings = read_settings(project.table.get("shadow", {}), settings)
        folder = project.output_dir / "shadow" if store is None else Path(store)
        self.store = Store(folder.absolute())
        self._enabled = self.settings.enabled
        self._encoder = Encoder(self.settings.columns, project.root)
        self._spool = Spool(self.store)

    def emit_tx(self, row: Mapping[str, Any]) -> None:
        """Records one row of the money log. It never raises."""
        if self._enabled:
            encoder = self._encoder
            self._spool.append(encoder.row(row, encoder.site()))

    def emit_tx_bulk(self, rows: Iterable[Mapping[str, Any]]) -> None:
        """Records each of `rows`. It never raises."""
        if self._enabled:
            site = self._encoder.site()
            try:
                for row in rows:
                    self._spool.append(self._encoder.row(row, site))
            except Exception as error:
                self._spool.append(unreadable(error, site))

    def emit_entry(self, entry: Mapping[str, Any]) -> None:
        """Records `{id, turn, type, legs: [{account, amount}, ...]}` as given. It never raises."""
        if self._enabled:
            self._spool.append(self._encoder.entry(entry, self._encoder.site()))

    def ingest(self, *files: File, turn: int | None = None) -> dict[int, int]:
        """Stores files of rows, all or none, and counts the new rows of each turn.

        `turn` is for rows that have none.
        """
        if not self._enabled:
            return {}
        require("shadow")
        from recon_props.shadow import writer

        return writer.ingest(self.store, self.settings, list(map(Path, files)), _optional(turn))

    def snapshot(
        self, turn: int, balances: Values, rates: Values | None = None, reset: bool = False
    ) -> int:
        """Stores the real balances at the end of `turn`, and counts the accounts."""
        if not self._enabled:
            return 0
        require("shadow")
        from recon_props.shadow import writer

        closing = writer.Closing(balances, rates, reset)
        return writer.snapshot(self.store, self.settings, turn_number(turn), closing)

    def reconcile(
        self,
        turn: int | None = None,
        *,
        rows: Iterable[File] = (),
        balances: Values | None = None,
        rates: Values | None = None,
        reset: bool = False,
    ) -> Reconciliation:
        """Judges `turn`, by default the newest, after storing any `rows` and `balances`."""
        if not self._enabled:
            return Reconciliation(turn)
        if balances is None and (rates is not None or reset):
            raise CannotRun("Rates and a reset belong to a snapshot. Give the balances too.")
        require("shadow")
        from recon_props.shadow import writer

        self._spool.release()
        closing = None if balances is None else writer.Closing(balances, rates, reset)
        files = list(map(Path, rows))
        return writer.reconcile(self.store, self.settings, _optional(turn), files, closing)

    def close_turn(
        self, turn: int, balances: Values, rates: Values | None = None, reset: bool = False
    ) -> Reconciliation:
        """`snapshot`, then `reconcile`. It never raises: whatever fails makes the turn red."""
        if not self._enabled:
            return Reconciliation(turn)
        number = None
        try:
            number = turn_number(turn)
            require("shadow")
            from recon_props.shadow import writer

            self._spool.release()
            closing = writer.Closing(balances, rates, reset)
            return writer.reconcile(self.store, self.settings, number, (), closing, unattended=True)
        except Exception as error:
            log.error("The shadow ledger could not close turn %s: %s", number, described(error))
            return Reconciliation.failed(number, described(error))

    def trace(
        self,
        turn: int | None = None,
        account: str | None = None,
        entity: str | None = None,
        page: int = 1,
    ) -> Json:
        """The newest verdict at or before `turn`, with the entries of an account or a fragment."""
        from recon_props.shadow.trace import trace

        return trace(self.store, self.settings, _optional(turn), account, entity, page)


def _optional(turn: object) -> int | None:
    return None if turn is None else turn_number(turn)
