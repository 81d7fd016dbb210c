"""Turns measurements into rows of Markdown."""

from math import inf
from statistics import median

from tests.benchmarks.peers.contenders import TOOLS, US

PEERS = TOOLS[1:]
COLUMNS = {
    "rates": ["Schedules a CPU-second", US, *PEERS, "Ratio"],
    "bugs": ["Seeds that find it, CPU ms", "`reproduce`", "search", *PEERS, "Ratios"],
}


def line(cells):
    return f"| {' | '.join(cells)} |"


def header(table):
    return f"\n{line(COLUMNS[table])}\n{line(['---'] * len(COLUMNS[table]))}"


def _figure(value):
    return f"{value:,.0f}" if value >= 20 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"


def rates_row(name, records):
    """The best repeat of each mode. The ratio is ours to the best peer's."""
    rates = {who: max(r["rate"] for r in got) for who, got in records.items() if got}

    def cell(tool):
        shown = {
            w: _figure(rates[w]) if w in rates else "stopped" for w in records if w.tool == tool
        }
        return "; ".join(text if tool == US else f"{text} ({w.mode})" for w, text in shown.items())

    ours = [rate for who, rate in rates.items() if who.tool == US]
    theirs = [rate for who, rate in rates.items() if who.tool != US]
    ratio = _figure(ours[0] / max(theirs)) if ours and theirs else ""
    return line([name, *map(cell, TOOLS), ratio])


def bugs_row(name, records):
    """A peer's best mode finds most, then soonest. The ratios are the best peer's time to ours."""
    times = {w: [r["seconds"] * 1000 for r in got if r["found"]] for w, got in records.items()}

    def rank(who):
        return -len(times[who]), median(times[who] or [inf])

    def cell(among):
        if not among:
            return ""
        who = min(among, key=lambda who: (rank(who), not records[who]))
        if not times[who]:
            return f"0/{len(records[who])}" if records[who] else "stopped"
        text = f"{len(times[who])}/{len(records[who])}, {_figure(rank(who)[1])}"
        return text if who.tool == US else f"{text} ({who.mode})"

    ours = [[who for who in records if who.mode == mode] for mode in ("reproduce", "search")]
    theirs = [[who for who in records if who.tool == tool] for tool in PEERS]
    best = min((rank(who) for who in records if who.tool != US and times[who]), default=None)
    ratios = [_figure(best[1] / rank(w)[1]) for w in records if w.tool == US and best and times[w]]
    return line([name, *map(cell, ours + theirs), "; ".join(ratios)])


ROWS = {"rates": rates_row, "bugs": bugs_row}
