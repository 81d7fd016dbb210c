"""Holds two parties' rows about each other together: they cancel, or convert, or are unmatched."""

from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

from recon_props.shadow.checks.lookalikes import lookalikes
from recon_props.shadow.checks.turn import SITES, Turn
from recon_props.shadow.rates import ANCHOR_PARTS, sum_anchors
from recon_props.shadow.verdict import LISTED, Json

# Most pairs cancel, so they are summed by a hash, which is small, and only the rest by name.
_ABOUT_OTHERS = """(
    SELECT *, hash(kind, ref) AS one, hash(other_kind, other_ref) AS other,
        hash(least(one, other), greatest(one, other), currency) AS bucket
    FROM lines WHERE other_kind IS NOT NULL AND NOT one_sided)"""
_STILL_OPEN = f"""(
    SELECT *, kind || ':' || ref AS subject, other_kind || ':' || other_ref AS counterparty,
        least(subject, counterparty) AS first, greatest(subject, counterparty) AS second
    FROM {_ABOUT_OTHERS} WHERE bucket IN (FROM open_buckets))"""


@dataclass(frozen=True)
class Matching:
    unmatched: list[Json] = field(default_factory=list)
    unmatched_count: int = 0
    unverified: int = 0
    #: What conversions added to the real balances of each currency.
    converted: dict[str, Decimal] = field(default_factory=dict)
    #: A draft of the remainders that are booked to `fx:`, if there are any.
    bookings: Path | None = None


def match(turn: Turn) -> Matching:
    db = turn.db
    db.run(f"""CREATE TABLE open_buckets AS
        SELECT bucket FROM {_ABOUT_OTHERS} GROUP BY bucket HAVING sum(amount) <> 0""")
    if not db.value("SELECT count(*) FROM open_buckets"):
        return Matching()
    _find_conversions(turn)
    bookings = turn.store.draft(".parquet")
    booked = db.save(
        """SELECT key, subject, counterparty, currency, remainder, stated, unpriced, fx
        FROM remainders JOIN conversions USING (key)""",
        bookings,
    )
    db.run("CREATE VIEW unmatched AS FROM remainders ANTI JOIN conversions USING (key)")
    count = db.value("SELECT count(*) FROM unmatched")
    return Matching(
        unmatched=_largest_unmatched(turn) if count else [],
        unmatched_count=count,
        unverified=db.value("SELECT count(*) FROM conversions WHERE unverified"),
        converted=dict(
            db.rows("""SELECT currency, sum(remainder)
                FROM remainders SEMI JOIN conversions USING (key) GROUP BY currency""")
        ),
        bookings=bookings if booked else None,
    )


def _find_conversions(turn: Turn) -> None:
    db = turn.db
    db.run(f"""
        CREATE TABLE remainders AS
        SELECT *, dense_rank() OVER (ORDER BY first, second) AS key,
            -- The subject is the party whose rows leave more of it.
            CASE WHEN abs(by_first) >= abs(remainder - by_first) THEN first ELSE second END
                AS subject,
            CASE WHEN subject = first THEN second ELSE first END AS counterparty
        FROM (
            SELECT first, second, currency, sum(amount) AS remainder, {ANCHOR_PARTS},
                count(*) AS row_count,
                coalesce(sum(amount) FILTER (subject = first), 0) AS by_first,
                bool_or(subject = first) AS first_wrote, bool_or(subject = second) AS second_wrote
            FROM {_STILL_OPEN} GROUP BY first, second, currency HAVING remainder <> 0
        );

        CREATE TABLE exchanges AS
        SELECT key, {turn.tolerance} * sum(row_count)::BIGINT AS allowance,
            CASE WHEN count(*) = 2 THEN min(currency) || '/' || max(currency) END AS fx
        FROM remainders GROUP BY key
        HAVING min(remainder) < 0 AND max(remainder) > 0
            AND bool_or(first_wrote) AND bool_or(second_wrote);

        UPDATE exchanges SET fx = named.fx FROM (
            SELECT key, string_agg(currency, '/' ORDER BY currency) AS fx FROM remainders
            WHERE key IN (SELECT key FROM exchanges WHERE fx IS NULL) GROUP BY key
        ) AS named WHERE exchanges.key = named.key;

        CREATE VIEW exchange_parts AS FROM remainders JOIN exchanges USING (key)""")
    sum_anchors(db, turn.store, turn.rates, "exchange_parts", "exchange_anchors")
    db.run("""CREATE TABLE conversions AS
        SELECT key, fx, uneven IS NULL AS unverified
        FROM exchanges JOIN exchange_anchors USING (key) WHERE uneven IS NOT true""")


def _largest_unmatched(turn: Turn) -> list[Json]:
    order = "abs(remainder) DESC, first, second, currency"
    largest = turn.db.records(f"""
        WITH largest AS (FROM unmatched ORDER BY {order} LIMIT {LISTED})
        SELECT subject, counterparty, currency AS currencyCode, remainder AS amount,
            {turn.status_of_remainder("remainder")} AS status, emitSites
        FROM largest JOIN (
            SELECT first, second, currency, {SITES} AS emitSites
            FROM {_STILL_OPEN} SEMI JOIN largest USING (first, second, currency) GROUP BY ALL
        ) USING (first, second, currency)
        ORDER BY {order}""")
    alike = lookalikes(each[side] for each in largest for side in ("subject", "counterparty"))
    return [each | {"alsoSpelled": alike.get(each["counterparty"])} for each in largest]
