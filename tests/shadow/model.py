"""The checks on rows once more, in plain `Decimal`, sharing no code with the product."""

from collections import defaultdict
from decimal import Decimal

TOLERANCE = Decimal("0.01")


def party(row, side):
    return f"{row[side + 'Type']}:{row[side + 'Id']}" if row.get(side + "Id") else None


def judge(rows, opening, closing, rates, settings):
    """`opening` is None after a reset."""
    rows = list({tuple(row.items()): row for row in rows}.values())
    ids = [row["id"] for row in rows]
    faulty = {each for each in ids if ids.count(each) > 1}
    flows, supply, reasons = defaultdict(Decimal), defaultdict(Decimal), defaultdict(Decimal)
    pairs = defaultdict(list)
    for row in rows:
        amount, code = row["amount"], row["currencyCode"]
        subject, other = party(row, "subject"), party(row, "counterparty")
        due = amount / rates[code]
        anchor = row.get("anchorAmount", due)
        if abs(anchor - due) > max(abs(due) / 10, TOLERANCE):
            faulty.add(row["id"])
        flows[f"{subject}:{code}"] += amount
        if other is None:
            supply[code] += amount
            reasons[settings["reasons"].get(row["type"]), code] += amount
        elif row["type"] in settings["one_sided"]:
            flows[f"{other}:{code}"] -= amount
        else:
            pairs[frozenset((subject, other))].append((subject, code, amount, anchor))

    unmatched = {}
    for pair, sides in pairs.items():
        left = {code: sum(s[2] for s in sides if s[1] == code) for code in rates}
        left = {code: amount for code, amount in left.items() if amount}
        still_open = [side for side in sides if side[1] in left]
        converts = (
            {amount > 0 for amount in left.values()} == {True, False}
            and {side[0] for side in still_open} == pair
            and abs(sum(side[3] for side in still_open)) <= TOLERANCE * len(still_open)
        )
        for code, amount in left.items():
            if converts:
                supply[code] += amount
            else:
                unmatched[pair, code] = amount

    divergent, residuals = {}, defaultdict(Decimal)
    if opening is not None:
        for account in {*opening, *closing, *flows}:
            change = closing.get(account, 0) - opening.get(account, 0)
            residuals[account.rpartition(":")[2]] += change
            if change != flows[account]:
                divergent[account] = change - flows[account]
        for code, amount in supply.items():
            residuals[code] -= amount

    leaks = any(net for (reason, _), net in reasons.items() if reason in settings["closed_reasons"])
    return {
        "statuses": (
            status(red=faulty, amber=False),
            status(red=past_tolerance(divergent), amber=divergent),
            status(
                red=past_tolerance(residuals) or unmatched or leaks,
                amber=any(reason is None for reason, _ in reasons),
            ),
        ),
        "entries": len(rows),
        "faulty": faulty,
        "divergent": divergent,
        "unmatched": unmatched,
        "residuals": {code: amount for code, amount in residuals.items() if amount},
    }


def past_tolerance(differences):
    return any(abs(amount) > TOLERANCE for amount in differences.values())


def status(red, amber):
    return "red" if red else "amber" if amber else "green"
