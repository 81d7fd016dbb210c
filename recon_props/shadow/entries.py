"""Finds the entries of one turn that touch an account, and what its real balance did."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from itertools import groupby

import duckdb

from recon_props.errors import CannotRun
from recon_props.shadow import journal
from recon_props.shadow.database import Database, among, connect, literal, parquet
from recon_props.shadow.money import anchor_value, written
from recon_props.shadow.settings import Settings
from recon_props.shadow.store import Store
from recon_props.shadow.verdict import LISTED, Json

#: Entries on a page: some 20 kB, which an agent can take in as one answer.
PAGE = 50


def touching(
    store: Store, settings: Settings, turn: int, wanted: str, whole: bool, page: int
) -> Json:
    """`whole` tries `wanted` as an account's full name before it tries it as a fragment."""
    verdict = store.committed(turn) or {}
    rules = verdict.get("derivedBy", {"reasons": settings.reasons, "oneSided": settings.one_sided})
    rates = {each["currencyCode"]: Decimal(each["rate"]) for each in verdict.get("rates", ())}
    try:
        with connect() as db:
            journal.open_turn(db, store, turn, rules["reasons"], rules["oneSided"])
            for test, narrowing in _tests(wanted, whole):
                db.run(f"""CREATE OR REPLACE TABLE found AS
                    SELECT booked, id, min(created_at) AS created_at
                    FROM {_legs_with_conversions(store, turn, narrowing)} WHERE {test}
                    GROUP BY booked, id""")
                count = db.value("SELECT count(*) FROM found")
                balances = _balances(db, store, turn, test)
                if count or balances["accounts"]:
                    break
            return balances | {
                "entries": _page(db, store, turn, page, rates),
                "entryCount": count,
                "page": page,
                "pages": max(1, -(-count // PAGE)),
            }
    except duckdb.Error as error:
        why = str(error).partition("\n")[0]
        raise CannotRun(f"Turn {turn} of {store.root} cannot be read: {why}") from error


def _tests(wanted: str, whole: bool) -> Iterator[tuple[str, str]]:
    """A test of `account`, with a cheaper one of `ref` that spares building every leg's name."""
    if whole and ":" in wanted:
        rest = wanted.partition(":")[2]
        yield f"account = {literal(wanted)}", among("ref", (rest, rest.rpartition(":")[0]))
    yield f"contains(lower(account), lower({literal(wanted)}))", "true"


def _legs_with_conversions(store: Store, turn: int, narrowing: str = "true") -> str:
    """A conversion's entry moves each remainder from the contra leg that holds it to `fx:`."""
    own = f"""SELECT false AS booked, id, type, site, created_at, leg, role, account, currency,
        amount, coalesce(anchor, 0) AS stated,
        CASE WHEN anchor IS NULL THEN amount ELSE 0 END AS unpriced FROM legs WHERE {narrowing}"""
    if not store.conversions(turn).exists():
        return f"({own})"
    return f"""({own} UNION ALL
        SELECT true, 'conversion-' || key, 'conversion', NULL, NULL, NULL, 'conversion',
            CASE WHEN sign = 1 THEN counterparty || ':' || currency ELSE 'fx:' || fx END,
            currency, sign * remainder, sign * stated, sign * unpriced
        FROM {parquet(store.conversions(turn))}, (VALUES (1), (-1)) AS sides(sign))"""


def _page(
    db: Database, store: Store, turn: int, page: int, rates: dict[str, Decimal]
) -> list[Json]:
    keys = db.rows(f"""SELECT booked, id FROM found
        ORDER BY booked, created_at, length(id), id LIMIT {PAGE} OFFSET {(page - 1) * PAGE}""")
    on_page = among("id", (key[1] for key in keys))
    db.run(f"CREATE TABLE page AS FROM lines WHERE {on_page}")
    db.run("CREATE OR REPLACE VIEW lines AS FROM page")  # only these need their legs derived
    rows = db.rows(f"""
        SELECT booked, id, type, site, created_at, role, account, currency, amount, stated, unpriced
        FROM {_legs_with_conversions(store, turn)} WHERE {on_page}
        ORDER BY booked, id, type, site, created_at, leg, role DESC, currency, account""")
    entries = defaultdict(list)
    for (booked, entry_id, row_type, site, created), group in groupby(rows, lambda row: row[:5]):
        shown = []
        for *_, role, account, currency, amount, stated, unpriced in group:
            priced = anchor_value(unpriced, rates.get(currency))
            shown.append(
                {
                    "role": role,
                    "account": account,
                    "currencyCode": currency,
                    "amount": written(amount),
                    "anchorAmount": None if priced is None else written(stated + priced),
                }
            )
        about = {"entryId": entry_id, "txType": row_type, "emitSite": site, "createdAt": created}
        entries[booked, entry_id].append(about | {"legs": shown})
    return [entry for key in keys for entry in entries[key]]


def _balances(db: Database, store: Store, turn: int, test: str) -> Json:
    """`balanceDelta` is None without both snapshots, or if several currencies match."""
    if not store.snapshot(turn).exists():
        return {"balanceDelta": None, "accounts": [], "accountCount": 0}
    before = next(store.turns(turn - 1), None)
    closing = opening = f"(FROM {parquet(store.snapshot(turn))} WHERE {test})"
    if known := before is not None and store.snapshot(before).exists():
        opening = f"(FROM {parquet(store.snapshot(before or 0))} WHERE {test})"
    db.run(f"""CREATE OR REPLACE TABLE matched AS
        SELECT account, CASE WHEN {known} THEN coalesce(old.balance, 0) END AS opening,
            coalesce(new.balance, 0) AS closing, closing - opening AS balanceDelta
        FROM {closing} AS new FULL JOIN {opening} AS old USING (account)""")
    (summary,) = db.records(f"""
        SELECT CASE WHEN {known} AND count(DISTINCT split_part(account, ':', -1)) <= 1
                THEN coalesce(sum(balanceDelta), 0) END AS balanceDelta,
            count(*) AS accountCount FROM matched""")
    listing = f"FROM matched ORDER BY abs(balanceDelta) DESC, account LIMIT {LISTED}"
    return summary | {"accounts": db.records(listing)}
