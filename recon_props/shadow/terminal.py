"""A verdict or a trace as plain text."""

from collections.abc import Iterator

from recon_props.shadow import wording
from recon_props.shadow.verdict import NO_DATA, Json

#: A screenful of each list. `--json` has them all.
SHOWN = 10


def printable(text: str) -> str:
    """Users' text may hold line breaks and escape codes; shown, they cannot act."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def render(answer: Json) -> str:
    if answer["status"] == NO_DATA:
        return f"{NO_DATA}: {answer['why']}"
    return "\n".join(map(printable, [*_verdict(answer), *_entries(answer)]))


def _verdict(verdict: Json) -> Iterator[str]:
    yield wording.headline(verdict)
    findings = wording.findings(verdict)
    for check in wording.checks(verdict):
        yield f"  {check['status']:<5}  {check['name']:<12}  {check['detail']}"
        own = [finding for finding in findings if finding.check == check["name"]]
        for finding in own[:SHOWN]:
            yield f"         - {finding.text}"
            if finding.sites:
                yield f"           at {', '.join(finding.sites[:SHOWN])}"
        if len(own) > SHOWN:
            yield f"         - and more: --json lists {len(own)}"
    if verdict["unattributed"]:
        yield "Unattributed (give each type a reason, or its rows a counterparty):"
    for each in verdict["unattributed"][:SHOWN]:
        site = f" at {each['emitSite']}" if each["emitSite"] else ""
        yield f"  {each['txType']}: {each['amount']} {each['currencyCode']}{site}"


def _entries(answer: Json) -> Iterator[str]:
    if "entries" not in answer:
        return
    yield ""
    for each in answer["accounts"][:SHOWN]:
        if each["opening"] is None:
            yield f"{each['account']}: closed at {each['closing']}"
        else:
            change = f"{each['opening']} -> {each['closing']}"
            yield f"{each['account']}: {change}, a change of {each['balanceDelta']}"
    if answer["accountCount"] > SHOWN:
        yield f"and {wording.counted(answer['accountCount'] - SHOWN, 'other account')}"
    pages = f", page {answer['page']} of {answer['pages']} (--page)" if answer["pages"] > 1 else ""
    yield f"{wording.counted(answer['entryCount'], 'entry')} in turn {answer['turn']}{pages}"
    for entry in answer["entries"]:
        site = f" at {entry['emitSite']}" if entry["emitSite"] else ""
        yield f"  {entry['entryId']} {entry['txType']}{site}"
        for leg in entry["legs"]:
            yield f"    {leg['amount']:>18} {leg['currencyCode']}  {leg['account']} ({leg['role']})"
