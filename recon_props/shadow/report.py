"""The summary of the latest turn and the trend, for the admin endpoint and the daily report."""

import re
from collections.abc import Iterator
from itertools import islice

from recon_props.errors import CannotRun
from recon_props.shadow import wording
from recon_props.shadow.ledger import ShadowLedger
from recon_props.shadow.terminal import SHOWN, printable
from recon_props.shadow.verdict import NO_DATA, Json, Reconciliation

TITLE = "Ledger reconciliation"
TREND = 30
MAX_TREND = 200


def summary(shadow: ShadowLedger, trend: int = TREND) -> Json:
    """`{section, trend}`, with the newest turn first."""
    if trend < 0:
        raise CannotRun(f"trend is {trend}. Give a number of turns, from 0 to {MAX_TREND}.")
    stored = shadow.store.verdicts() if shadow.settings.enabled else ()
    verdicts = [each.to_dict() for each in islice(stored, max(1, min(trend, MAX_TREND)))]
    return {
        "section": _section(shadow, verdicts[0] if verdicts else None),
        "trend": [
            {name: verdict[name] for name in ("turn", "status", "generatedAt", "entriesChecked")}
            | {name: verdict[name]["status"] for name in wording.CHECKS}
            | {
                "unbalancedCount": verdict["trialBalance"]["unbalancedCount"],
                "divergentCount": verdict["stockVsFlow"]["divergentCount"],
            }
            for verdict in verdicts[:trend]
        ],
    }


def _section(shadow: ShadowLedger, latest: Json | None) -> Json:
    enabled = shadow.settings.enabled
    idle = "No turn has been reconciled yet." if enabled else "The shadow ledger is turned off."
    verdict = latest or Reconciliation(None).to_dict()
    return {
        "title": TITLE,
        "status": verdict["status"],
        "enabled": enabled,
        "headline": wording.headline(latest) if latest else idle,
        "latestTurn": verdict["turn"],
        "checks": wording.checks(latest) if latest else [],
        "topUnattributed": verdict["unattributed"][:SHOWN],
        "generatedAt": verdict["generatedAt"],
    }


def markdown(shadow: ShadowLedger) -> str:
    verdict = shadow.trace()
    latest = None if verdict["status"] == NO_DATA else verdict
    findings = wording.findings(latest) if latest else []
    return "\n".join(_lines(_section(shadow, latest), findings))


def _escaped(text: object) -> str:
    """Text that no Markdown dialect reads as markup, a link or the end of a cell."""
    markup = r"[\\`*\[\]<>|&~$#!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\."
    return re.sub(markup, r"\\\g<0>", printable("" if text is None else str(text)))


def _table(header: tuple[str, ...], rows: list[tuple[object, ...]]) -> Iterator[str]:
    if rows:
        yield ""
        for row in (header, ("---",) * len(header), *rows):
            yield f"| {' | '.join(map(_escaped, row))} |"


def _lines(section: Json, findings: list[wording.Finding]) -> Iterator[str]:
    yield f"## {section['title']}: {section['status']}"
    yield ""
    yield _escaped(section["headline"])
    yield from _table(
        ("Check", "Status", "Detail"),
        [(each["name"], each["status"], each["detail"]) for each in section["checks"]],
    )
    yield from _table(
        ("Check", "Finding", "Emit sites"),
        [
            (name, each.text, ", ".join(each.sites[:SHOWN]))
            for name in wording.CHECKS
            for each in [finding for finding in findings if finding.check == name][:SHOWN]
        ],
    )
    yield from _table(
        ("Unattributed type", "Emit site", "Amount", "Anchor value"),
        [
            (e["txType"], e["emitSite"], f"{e['amount']} {e['currencyCode']}", e["anchorAmount"])
            for e in section["topUnattributed"]
        ],
    )
    if section["latestTurn"] is not None:
        yield ""
        yield f"Reconciled at {section['generatedAt']}."
