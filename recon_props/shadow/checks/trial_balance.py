"""The trial balance: each entry balances, is valued at the turn's rate, and is there once."""

from decimal import Decimal

from recon_props.shadow.checks.turn import Turn
from recon_props.shadow.database import MONEY
from recon_props.shadow.incidents import Incidents
from recon_props.shadow.money import written
from recon_props.shadow.rates import ANCHOR_PARTS, at_rate, sum_anchors
from recon_props.shadow.verdict import AMBER, GREEN, LISTED, RED, Json, worst

#: Rates move within a turn; an amount in the wrong currency is off by more than this.
RATE_BAND = 0.10
#: Keeps the error of a floating-point division from tipping a leg that is just on a limit.
_SLACK = 1 + 1e-12


def check(turn: Turn, incidents: Incidents, unverified_conversions: int) -> Json:
    db = turn.db
    db.run(f"""CREATE TABLE faults (id VARCHAR, type VARCHAR, site VARCHAR, status VARCHAR,
        problem VARCHAR, currency VARCHAR, size DOUBLE, anchor_residual {MONEY},
        native_residual {MONEY}, mispriced {MONEY})""")
    unverified = unverified_conversions + _given_entries(turn)
    _shared_ids(turn)
    _mispriced_legs(turn)
    order = f"status = '{RED}' DESC, size DESC, id, problem, currency, site"
    ((count, any_red),) = db.rows(
        f"SELECT count(DISTINCT id), bool_or(status = '{RED}') FROM faults"
    )
    findings = [
        each
        | {"status": RED, "problem": f"the row cannot be read: {each['problem']}"}
        | dict.fromkeys(("currencyCode", "anchorResidual", "nativeResidual"))
        for each in incidents.findings
    ]
    for finding in db.records(f"""
        SELECT id AS entryId, type AS txType, site AS emitSite, status, problem,
            currency AS currencyCode, coalesce(anchor_residual, 0) AS anchorResidual,
            coalesce(native_residual, 0) AS nativeResidual, mispriced
        FROM (SELECT DISTINCT ON (id) * FROM faults ORDER BY {order})
        ORDER BY {order} LIMIT {LISTED}"""):
        if (amount := finding.pop("mispriced")) is not None:
            due = at_rate(turn.rates, finding["currencyCode"], Decimal(amount)) or 0
            stated = finding["anchorResidual"]
            finding["anchorResidual"] = written(Decimal(stated) - due)
            finding["problem"] = (
                f"{amount} {finding['currencyCode']} is worth {written(Decimal(due))} at the "
                f"turn's rate, but its anchor value is {stated}"
            )
        findings.append(finding)
    doubts = count or incidents.dropped or incidents.late or unverified
    return {
        "status": worst(
            [RED if any_red or incidents.unreadable else GREEN, AMBER if doubts else GREEN]
        ),
        "unbalancedCount": count + incidents.unreadable,
        "findings": findings[:LISTED],
        "unreadableCount": incidents.unreadable,
        "droppedCount": incidents.dropped,
        "lateCount": sum(incidents.late.values()),
        "lateTurns": sorted(incidents.late)[-LISTED:],
        "unverifiedCount": unverified,
    }


def _given_entries(turn: Turn) -> int:
    """An entry derived from a row balances by construction; these may not. Counts the unpriced."""
    db = turn.db
    if not db.value("SELECT count(leg) FROM lines"):
        return 0
    db.run(f"""CREATE TABLE entry_parts AS
        SELECT dense_rank() OVER (ORDER BY id) AS key, id, currency, min(type) AS type,
            min(site) AS site, min(legs) AS legs, sum(amount) AS net, {ANCHOR_PARTS},
            {turn.tolerance} AS allowance
        FROM lines WHERE leg IS NOT NULL GROUP BY id, currency""")
    sum_anchors(db, turn.store, turn.rates, "entry_parts", "entry_anchors")
    db.run(f"""INSERT INTO faults BY NAME
        SELECT id, type, site, currency, residual AS anchor_residual, net AS native_residual,
            greatest(abs(net), abs(residual)) AS size,
            CASE WHEN legs < 2 OR uneven THEN '{RED}'
                ELSE {turn.status_of_remainder("net")} END AS status,
            CASE WHEN legs < 2 THEN 'the entry has only one leg'
                WHEN net <> 0 THEN 'its legs in ' || currency || ' do not net to zero'
                ELSE 'its anchor values do not sum to zero' END AS problem
        FROM entry_parts JOIN entry_anchors USING (key) WHERE legs < 2 OR net <> 0 OR uneven""")
    # In one currency the amounts say all there is to say, and no rate is needed.
    return int(
        db.value("""SELECT count(*) FROM entry_anchors WHERE uneven IS NULL
            AND key IN (SELECT key FROM entry_parts GROUP BY key HAVING count(*) > 1)""")
    )


def _shared_ids(turn: Turn) -> None:
    """The journal holds no line twice, so lines in the same place of the same id differ."""
    turn.db.run("""CREATE TABLE crowded AS
        SELECT hash(id) AS key FROM lines GROUP BY key HAVING count(*) > 1""")
    if turn.db.value("SELECT count(*) FROM crowded"):
        turn.db.run(f"""INSERT INTO faults BY NAME
            SELECT id, max(type) AS type, max(site) AS site, '{RED}' AS status,
                'two different rows have this id' AS problem, max(abs(amount)) AS size
            FROM lines WHERE hash(id) IN (FROM crowded) GROUP BY id
            HAVING count(*) > count(DISTINCT coalesce(leg, 0))
                OR count(DISTINCT coalesce(legs, 0)) > 1""")


def _mispriced_legs(turn: Turn) -> None:
    """A contra leg mirrors its primary, so the stored lines are all that need looking at."""
    turn.db.run(f"""INSERT INTO faults BY NAME
        SELECT id, type, site, currency, '{RED}' AS status, anchor AS anchor_residual,
            amount AS mispriced, abs(anchor::DOUBLE - amount::DOUBLE / rate) AS size
        FROM lines JOIN rates USING (currency)
        WHERE CASE WHEN abs(rate / implied_rate - 1) > {RATE_BAND * _SLACK}
            THEN size > {turn.tolerance}::DOUBLE * {_SLACK} END""")
