"""A turn's rates, and the anchor values that depend on them."""

from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby

from recon_props.shadow import snapshots
from recon_props.shadow.database import MONEY, Database, literal
from recon_props.shadow.intake.staging import stage
from recon_props.shadow.money import LARGEST, anchor_value, rounded
from recon_props.shadow.store import Store

#: With fewer, the one wrong row could be the median.
IMPLIED_BY = 5


@dataclass(frozen=True)
class Rate:
    value: Decimal
    source: str  # given, implied or earlier


def settle(db: Database, store: Store, turn: int, given: dict[str, Decimal]) -> dict[str, Rate]:
    """Finds each currency's rate, and defines the table `rates`."""
    rates = {code: Rate(rate, "earlier") for code, rate in _earlier(db, store, turn).items()}
    for code, median in db.rows(f"""
        SELECT currency, median(implied_rate) FROM lines WHERE implied_rate BETWEEN 1e-18 AND 1e19
        GROUP BY currency HAVING count(*) >= {IMPLIED_BY}"""):
        rates[code] = Rate(rounded(Decimal(repr(median))), "implied")
    rates |= {code: Rate(rate, "given") for code, rate in given.items()}
    db.run("CREATE TABLE rates (currency VARCHAR, rate DOUBLE)")
    if rates:
        values = (f"({literal(code)}, '{rate.value:f}')" for code, rate in rates.items())
        db.run(f"INSERT INTO rates VALUES {', '.join(values)}")
    return dict(sorted(rates.items()))


def _earlier(db: Database, store: Store, turn: int) -> dict[str, Decimal]:
    rates: dict[str, Decimal] = {}
    for earlier in store.turns(turn - 1):
        if snapshot := snapshots.read(db, store, earlier):
            rates = snapshot.rates | rates
        verdict = store.committed(earlier)
        if verdict and not verdict["error"]:  # it holds every rate that was known by then
            return {
                each["currencyCode"]: Decimal(each["rate"]) for each in verdict["rates"]
            } | rates
    return rates


#: For a group of lines in one currency: the anchor values that they state, and the amounts of
#: those that state none.
ANCHOR_PARTS = """coalesce(sum(anchor), 0) AS stated,
    coalesce(sum(amount) FILTER (anchor IS NULL), 0) AS unpriced"""


def sum_anchors(db: Database, store: Store, rates: dict[str, Rate], parts: str, into: str) -> None:
    """Defines `into(key, residual, uneven)`, in which both are NULL for want of a rate.

    `parts` has `key`, `currency`, the `ANCHOR_PARTS` and the key's `allowance`.
    """
    db.run(f"""CREATE TABLE {into}_estimates AS
        SELECT key, sum(stated) AS stated, any_value(allowance) AS allowance,
            bool_or(unpriced <> 0 AND rate IS NULL) AS unknown,
            bool_or(unpriced <> 0) AND NOT unknown
                AND abs(sum(stated::DOUBLE + coalesce(unpriced::DOUBLE / rate, 0)))
                    + 1e-14 * sum(abs(stated::DOUBLE) + coalesce(abs(unpriced::DOUBLE / rate), 0))
                    >= any_value(allowance)::DOUBLE AS doubtful,
            bool_or(unpriced <> 0) AS estimated
        FROM {parts} LEFT JOIN rates USING (currency) GROUP BY key""")
    # DuckDB divides in floating point. That clears most; the rest are divided exactly here.
    doubtful = db.stream(f"""SELECT key, currency, stated, unpriced FROM {parts}
        WHERE key IN (SELECT key FROM {into}_estimates WHERE doubtful) ORDER BY key""")
    sums = (
        (key, f"{max(-LARGEST, min(LARGEST, sum(_value(rates, *p[1:]) for p in group))):f}")
        for key, group in groupby(doubtful, key=lambda part: part[0])
    )
    exact = stage(sums, ["exact"], store.draft(".csv"))
    db.run(f"""CREATE TABLE {into} AS
        SELECT key, CASE WHEN unknown THEN NULL WHEN doubtful THEN exact::{MONEY}
                WHEN estimated THEN 0 ELSE stated END AS residual,
            abs(residual) > allowance AS uneven
        FROM {into}_estimates LEFT JOIN {exact} ON key = line""")


def _value(rates: dict[str, Rate], currency: str, stated: Decimal, unpriced: Decimal) -> Decimal:
    return stated + (at_rate(rates, currency, unpriced) or 0)


def at_rate(rates: dict[str, Rate], currency: str, amount: Decimal) -> Decimal | None:
    return anchor_value(amount, rates[currency].value if currency in rates else None)
