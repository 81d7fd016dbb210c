"""Runs the three checks on one stored turn."""

from recon_props.errors import CannotRun
from recon_props.shadow import incidents, journal, rates, snapshots
from recon_props.shadow.checks import money_supply, parties, stock_vs_flow, trial_balance
from recon_props.shadow.checks.turn import Turn
from recon_props.shadow.database import Database, parquet
from recon_props.shadow.money import written
from recon_props.shadow.settings import Settings
from recon_props.shadow.store import Store
from recon_props.shadow.verdict import AMBER, GREEN, Json, Reconciliation, worst


def judge(db: Database, store: Store, settings: Settings, number: int) -> Json:
    """The verdict as it is stored: with what a trace needs to derive the same legs."""
    closing = snapshots.read(db, store, number)
    if closing is None:
        raise CannotRun(
            f"Turn {number} has no snapshot of its closing balances. "
            f"Store one with `recon-props shadow snapshot FILE --turn {number}`."
        )
    before = next(store.turns(number - 1), None)
    skipped = None
    if closing.reset:
        skipped = stock_vs_flow.skipped(GREEN, "the snapshot is a new baseline")
    elif before is None or not store.snapshot(before).exists():
        which = "the turn before" if before is None else f"turn {before}, the one before"
        skipped = stock_vs_flow.skipped(AMBER, f"there is no snapshot of {which}")
    else:
        db.run(f"""CREATE TABLE changes AS
            SELECT account, coalesce(closing.balance, 0) - coalesce(opening.balance, 0) AS delta
            FROM {parquet(closing.path)} AS closing
            FULL JOIN {parquet(store.snapshot(before))} AS opening USING (account)""")

    journal.open_turn(db, store, number, settings.reasons, settings.one_sided)
    turn_rates = rates.settle(db, store, number, closing.rates)
    turn = Turn(db, store, settings, turn_rates, compared=skipped is None)
    matching = parties.match(turn)
    trial = trial_balance.check(turn, incidents.claim(store, number), matching.unverified)
    stock = skipped or stock_vs_flow.check(turn)
    supply, unattributed = money_supply.check(turn, matching)

    if matching.bookings:
        store.put(matching.bookings, store.conversions(number))
    else:
        store.conversions(number).unlink(missing_ok=True)
    verdict = Reconciliation(
        number,
        status=worst(part["status"] for part in (trial, stock, supply)),
        entries_checked=db.value("SELECT count(*) FROM lines WHERE coalesce(leg, 1) = 1"),
        trial_balance=trial,
        stock_vs_flow=stock,
        money_supply=supply,
        unattributed=unattributed,
        rates=[
            {"currencyCode": code, "rate": written(rate.value), "source": rate.source}
            for code, rate in turn_rates.items()
        ],
    )
    derived_by = {"reasons": dict(settings.reasons), "oneSided": settings.one_sided}
    return verdict.to_dict() | {"derivedBy": derived_by}
