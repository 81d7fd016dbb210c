"""The money supply: each currency grew by what was minted, sunk and converted, and no more."""

from collections import defaultdict
from decimal import Decimal

from recon_props.shadow.checks.parties import Matching
from recon_props.shadow.checks.turn import SITES, Turn
from recon_props.shadow.database import among
from recon_props.shadow.journal import IS_SYSTEM, UNATTRIBUTED
from recon_props.shadow.money import written
from recon_props.shadow.rates import at_rate
from recon_props.shadow.verdict import AMBER, GREEN, LISTED, RED, Json, worst

_ZERO = Decimal(0)


def check(turn: Turn, parties: Matching) -> tuple[Json, list[Json]]:
    """Its part of the verdict, and the queue of unattributed movements."""
    db = turn.db
    db.run(f"""CREATE TABLE system_legs AS
        SELECT kind, ref AS reason, currency, type, site, count(*) AS legs, sum(amount) AS amount,
            coalesce(sum(anchor), 0) AS stated,
            sum(CASE WHEN anchor IS NULL THEN amount ELSE 0 END) AS unpriced
        FROM legs WHERE {IS_SYSTEM} GROUP BY ALL""")
    totals = {
        code: rest
        for code, *rest in db.rows(f"""
            SELECT currency, {_total("mint", "-")}, {_total("sink")}, {_total("fx", "-")}
            FROM system_legs GROUP BY currency""")
    }
    changes = "SELECT split_part(account, ':', -1), sum(delta) FROM changes GROUP BY 1"
    actual = dict(db.rows(changes)) if turn.compared else {}
    reasons = _by_reason(turn)
    findings: list[Json] = []
    for code in totals.keys() | actual.keys() | parties.converted.keys():
        minted, sunk, converted = totals.get(code, (_ZERO, _ZERO, _ZERO))
        converted += parties.converted.get(code, _ZERO)
        residual = actual.get(code, _ZERO) - (minted - sunk + converted) if turn.compared else None
        unexplained = residual is not None and abs(residual) > turn.settings.tolerance
        statuses = [RED if unexplained else GREEN, *(each["status"] for each in reasons[code])]
        findings.append(
            {
                "currencyCode": code,
                "status": worst(statuses),
                "minted": written(minted),
                "sunk": written(sunk),
                "converted": written(converted),
                "netDrift": written(minted - sunk),
                "residual": written(residual),
                "unexplained": unexplained,
                "byReason": reasons[code][:LISTED],
            }
        )
    findings.sort(key=_gravity)
    unattributed = f"FROM system_legs WHERE reason = '{UNATTRIBUTED}' AND kind <> 'fx'"
    part = {
        "status": worst(each["status"] for each in findings + parties.unmatched),
        "skipped": not turn.compared,
        "findings": findings[:LISTED],
        "unmatchedCount": parties.unmatched_count,
        "unmatched": parties.unmatched,
        "unattributedCount": db.value(f"SELECT coalesce(sum(legs), 0) {unattributed}"),
    }
    return part, _queue(turn, unattributed)


def _total(kind: str, sign: str = "") -> str:
    return f"coalesce({sign}sum(amount) FILTER (kind = '{kind}'), 0)"


def _gravity(finding: Json) -> tuple[object, ...]:
    sizes = (-abs(Decimal(finding[name] or 0)) for name in ("residual", "netDrift"))
    return (RED, AMBER, GREEN).index(finding["status"]), *sizes, finding["currencyCode"]


def _by_reason(turn: Turn) -> dict[str, list[Json]]:
    closed = among("lower(reason)", (reason.lower() for reason in turn.settings.closed_reasons))
    reasons = defaultdict(list)
    for each in turn.db.records(f"""
        SELECT currency, reason, {_total("mint", "-")} AS mint, {_total("sink")} AS sink,
            {closed} AS closed,
            CASE WHEN closed AND mint <> sink THEN {turn.status_of_remainder("mint - sink")}
                WHEN reason = '{UNATTRIBUTED}' THEN '{AMBER}' ELSE '{GREEN}' END AS status,
            {SITES} AS emitSites
        FROM system_legs WHERE kind <> 'fx' GROUP BY currency, reason
        ORDER BY status = '{RED}' DESC, status = '{AMBER}' DESC,
            greatest(abs(mint), abs(sink)) DESC, reason"""):
        reasons[each.pop("currency")].append(each)
    return reasons


def _queue(turn: Turn, unattributed: str) -> list[Json]:
    """Money in and money out both count towards an item, since either wants a reason."""
    queue = []
    for row_type, site, code, legs, amount, stated, unpriced in turn.db.rows(f"""
        FROM (
            SELECT type, site, currency, sum(legs), sum(abs(amount)) AS moved,
                sum(abs(stated)) AS anchored, sum(abs(unpriced)) AS bare
            {unattributed} GROUP BY type, site, currency
        ) AS items
        ORDER BY anchored::DOUBLE + bare::DOUBLE
                / coalesce((SELECT rate FROM rates WHERE currency = items.currency), 1) DESC,
            type, site, currency
        LIMIT {LISTED}"""):
        priced = at_rate(turn.rates, code, unpriced)
        queue.append(
            {
                "txType": row_type,
                "emitSite": site,
                "anchorAmount": None if priced is None else written(stated + priced),
                "currencyCode": code,
                "amount": written(amount),
                "count": legs,
            }
        )
    return queue
