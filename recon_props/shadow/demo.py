"""Plays the demo's economy a turn at a time, and tells what the shadow made of each."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from recon_props.errors import CannotRun
from recon_props.files import write_whole
from recon_props.shadow import wording
from recon_props.shadow.demo_economy import RATES, SETTINGS, Economy
from recon_props.shadow.ledger import ShadowLedger
from recon_props.shadow.settings import FLAG
from recon_props.shadow.store import listed

#: What happens in each turn besides an ordinary day.
SCRIPT: tuple[Callable[[Economy], None] | None, ...] = (
    None,
    Economy.wrong_currency,
    Economy.missing_counterparty,
    Economy.unfunded_interest,
    None,
    Economy.dropped_debit,
    Economy.doubled_debit,
    Economy.large_debit,
    Economy.reverted_debit,
    None,
    Economy.inflated_transfer,
)
_MARK = "demo.txt"


def play(store: Path) -> Iterator[str]:
    shadow = ShadowLedger(store, enabled=True, **SETTINGS)
    if not shadow.settings.enabled:
        raise CannotRun(f"{FLAG} has turned the shadow ledger off. Unset it to run the demo.")
    _clear(store)
    economy = Economy(shadow)
    shadow.snapshot(0, economy.balances, RATES, reset=True)
    for economy.turn, event in enumerate(SCRIPT, 1):
        economy.ordinary_day()
        if event:
            event(economy)
        verdict = shadow.reconcile(economy.turn, balances=economy.balances, rates=RATES)
        story = (event.__doc__ or event.__name__) if event else "An ordinary day."
        yield f"Turn {economy.turn:>2}  {verdict.status:<5}  {story}"
        for finding in wording.findings(shadow.trace(economy.turn)):
            yield f"{'':16}{finding.check}: {finding.text}"
            if finding.sites:
                yield f"{'':18}at {', '.join(site.rpartition('/')[2] for site in finding.sites)}"


def _clear(store: Path) -> None:
    """Only what an earlier demo wrote is ever removed."""
    try:
        if (store / _MARK).is_file() and (store / "format.json").is_file():
            for name in ("turns", "spool", "pending"):
                shutil.rmtree(store / name, ignore_errors=True)
        elif set(listed(store)) - {store / _MARK}:
            raise CannotRun(f"{store} is not empty. Give the demo a new --store.")
        write_whole(store / _MARK, "`recon-props shadow demo` replaces this store on each run.\n")
    except OSError as error:
        raise CannotRun(f"{store} cannot be written: {error.strerror}.") from None
