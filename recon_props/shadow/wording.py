"""Says a verdict in words, once, for the terminal, the daily report and the dashboard."""

from dataclasses import dataclass

from recon_props.shadow.verdict import GREEN, Json

CHECKS = ("trialBalance", "stockVsFlow", "moneySupply")


@dataclass(frozen=True)
class Finding:
    check: str
    status: str
    text: str
    sites: list[str]
    #: What to trace next, if anything.
    account: str | None = None


def counted(count: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{count:,} {noun if count == 1 else plural}"


def headline(verdict: Json) -> str:
    start = f"Turn {verdict['turn']} is {verdict['status']}"
    if verdict["error"]:
        return f"{start}: it was not checked. {verdict['error']}"
    checked = f"{counted(verdict['entriesChecked'], 'entry')} checked"
    if verdict["status"] == GREEN:
        return f"{start}: {checked}."
    worst = [name for name in CHECKS if verdict[name]["status"] == verdict["status"]]
    return f"{start} in {', '.join(worst)}: {checked}."


def checks(verdict: Json) -> list[Json]:
    details = (_trial_balance, _stock_vs_flow, _money_supply)
    return [
        {
            "name": name,
            "status": verdict[name]["status"],
            "detail": "not run" if verdict["error"] else detail(verdict[name]),
        }
        for name, detail in zip(CHECKS, details, strict=True)
    ]


def _those_above_zero(*counts: tuple[int, str, str]) -> str:
    return "; ".join(f"{counted(count, noun)} {what}" for count, noun, what in counts if count)


def _trial_balance(part: Json) -> str:
    late = ", ".join(map(str, part["lateTurns"]))
    return (
        _those_above_zero(
            (part["unbalancedCount"] - part["unreadableCount"], "entry", "at fault"),
            (part["unreadableCount"], "row", "unreadable"),
            (part["droppedCount"], "row", "dropped"),
            (part["lateCount"], "row", f"came after turn {late} was reconciled"),
            (part["unverifiedCount"], "conversion", "not verified, for want of a rate"),
        )
        or "every entry balances"
    )


def _stock_vs_flow(part: Json) -> str:
    if part["skipped"]:
        return f"skipped: {part['why']}"
    divergent = part["divergentCount"], "account", "moved by more or less than the rows say"
    return _those_above_zero(divergent) or "every balance moved by its flow"


def _money_supply(part: Json) -> str:
    unexplained = sum(each["unexplained"] for each in part["findings"])
    unclosed = sum(_is_unclosed(each) for code in part["findings"] for each in code["byReason"])
    return _those_above_zero(
        (unexplained, "currency", "with an unexplained change"),
        (part["unmatchedCount"], "remainder", "between two parties"),
        (unclosed, "closed reason", "not netting to zero"),
        (part["unattributedCount"], "leg", "unattributed"),
    ) or (
        "parties and reasons agree; balances were not compared"
        if part["skipped"]
        else "mint, sink and conversion explain every change"
    )


def _is_unclosed(reason: Json) -> bool:
    return bool(reason["closed"] and reason["mint"] != reason["sink"])


def _spelling_hint(finding: Json) -> str:
    other = finding["alsoSpelled"]
    return f"; is {other} the same name, spelled another way?" if other else ""


def findings(verdict: Json) -> list[Finding]:
    found = []
    for each in verdict["trialBalance"]["findings"]:
        text = f"{each['txType'] or 'row'} {each['entryId'] or '(no id)'}: {each['problem']}"
        if each["nativeResidual"] not in (None, "0"):
            text += f" ({each['nativeResidual']} left)"
        sites = [each["emitSite"]] if each["emitSite"] else []
        found.append(Finding("trialBalance", each["status"], text, sites))
    for each in verdict["stockVsFlow"]["findings"]:
        text = f"{each['account']} moved by {each['actualDelta']}"
        if each["uninstrumented"]:
            text += " with no rows at all (uninstrumented)"
        else:
            text += f", but its rows say {each['ledgerDelta']}"
        text += _spelling_hint(each)
        sites = each["candidateEmitSites"]
        found.append(Finding("stockVsFlow", each["status"], text, sites, each["account"]))
    supply = verdict["moneySupply"]
    for each in supply["unmatched"]:
        text = (
            f"the rows of {each['subject']} and {each['counterparty']} about each other "
            f"leave {each['amount']} {each['currencyCode']}{_spelling_hint(each)}"
        )
        account = f"{each['subject']}:{each['currencyCode']}"
        found.append(Finding("moneySupply", each["status"], text, each["emitSites"], account))
    for each in supply["findings"]:
        code = each["currencyCode"]
        if each["unexplained"]:
            text = f"{each['residual']} {code} is not explained by mint, sink or conversion"
            found.append(Finding("moneySupply", each["status"], text, []))
        for reason in filter(_is_unclosed, each["byReason"]):
            text = (
                f"{reason['reason']} is closed, but {reason['mint']} {code} was minted "
                f"and {reason['sink']} sunk"
            )
            account = f"{'sink' if reason['mint'] == '0' else 'mint'}:{reason['reason']}"
            found.append(
                Finding("moneySupply", reason["status"], text, reason["emitSites"], account)
            )
    return found
