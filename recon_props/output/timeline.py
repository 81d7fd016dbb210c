"""A violation's timeline, as HTML: a lane for each actor, and a row for each step."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from recon_props.output.markup import Html, tag
from recon_props.output.results import Call, Line, StoryStep, Violation
from recon_props.output.story import alone, asked, is_sql, keys_dropped, same_amount

#: Steps drawn. Only an endless loop has more, and it repeats itself.
MAX_STEPS = 2_000
#: With more actors than this, their lanes share one column of the table.
_COLUMNS = 3
_ALONE = "alone"


@dataclass(frozen=True)
class _Row:
    label: str
    actor: str = _ALONE
    operation: str = ""
    line: Line | None = None
    #: The lines that it ran after `line`, as a task does between two awaits.
    passed: Sequence[Line] = ()
    #: (kind, text)
    notes: Sequence[tuple[str, str]] = ()
    balances: Mapping[str, str | None] = field(default_factory=dict)
    broke: bool = False

    @property
    def state(self) -> str:
        kinds = {kind for kind, _ in self.notes} | ({"broke"} if self.broke else set())
        return next((kind for kind in ("broke", "fault", "waits") if kind in kinds), "ran")


def timeline(violation: Violation) -> Html:
    rows = list(_rows(violation))
    actors = sorted({row.actor for row in rows} - {_ALONE}, key=_lane_order)
    keys = tag("p", "Step with ← and →, or j and k. Home, End; b for the break.", class_="keys")
    buttons = [tag("button", text, data_move=move) for move, text in (("-1", "←"), ("1", "→"))]
    panel = tag("aside", tag("div", buttons), tag("div", class_="now", aria_live="polite"), keys)
    table = tag("div", _table(violation, rows, actors), class_="steps")
    return tag(
        "div",
        _chart(rows, actors),
        tag("div", table, panel, class_="stage"),
        class_="timeline",
        tabindex=0,
        role="group",
        aria_label=f"Timeline of {violation.title}",
    )


def _lane_order(actor: str) -> tuple[str, int]:
    kind, _, number = actor.partition(" ")
    return kind, int(number) if number.isdigit() else 0


def _rows(violation: Violation) -> Iterator[_Row]:
    story, tidy = violation.story, keys_dropped(violation)
    before, after = alone(violation)
    seen = {each["id"]: each["balance"] for each in violation.snapshot["accounts"]}
    seen = {name: held for name, held in seen.items() if name in story.baseline}
    rows = [_Row("start", balances=story.baseline), *(_call("before", call) for call in before)]
    doing: dict[str, str] = {}
    held: dict[str, Sequence[str]] = {}
    for number, step in enumerate(story.steps[:MAX_STEPS], 1):
        row = _step(number, step, doing.get(step.actor) != step.operation, held.get(step.actor, ()))
        held[step.actor] = step.holds
        doing[step.actor] = "" if step.outcome else step.operation
        rows.append(replace(row, broke=violation.phase == "race" and number == violation.step))
    if violation.steps > (drawn := min(len(story.steps), MAX_STEPS)) > 0:
        rows.append(_Row("…", operation=f"{violation.steps - drawn:,} more steps"))
    rows += [_call("at rest", call) for call in after]
    if not any(row.broke for row in rows):
        stuck = [
            ("waits", f"{w.actor} at {w.line.where}" + (f" for {w.holder}" if w.holder else ""))
            for w in story.waits
        ]
        rows.append(_Row("end", notes=stuck, balances=seen, broke=True))
    return (replace(row, operation=tidy(row.operation)) for row in rows)


def _call(label: str, call: Call) -> _Row:
    notes = [("fault", f"fault: {call.fault}")] if call.fault else []
    return _Row(label, operation=call.operation, notes=[*notes, ("outcome", call.outcome)])


def _step(number: int, step: StoryStep, begins: bool, held: Sequence[str]) -> _Row:
    notes = [("fault", f"fault: {step.fault}")] if step.fault else []
    notes += [("holds" + " again" * (at in held), f"holds the lock of {at}") for at in step.holds]
    notes += [("waits", "its wait timed out")] if step.timed_out else []
    notes += [("half", "the write")] if step.line.detail == "write" else []
    notes += [("waits", f"waits for {step.waits}")] if step.waits else []
    notes += [("paused", "paused")] if step.preempted else []
    notes += [("outcome", step.outcome)] if step.outcome else []
    passed = [line for line in dict.fromkeys(step.passed) if line.where != step.line.where]
    operation = step.operation if begins else ""
    return _Row(str(number), step.actor, operation, step.line, passed, notes, step.balances)


def _chart(rows: Sequence[_Row], actors: Sequence[str]) -> Html:
    """The whole schedule at a glance."""
    lanes = []
    for actor in actors:
        marks = [
            tag("rect", x=at + 0.06, y=0, width=0.88, height=1, class_=row.state, data_row=at)
            for at, row in enumerate(rows)
            if row.actor == actor or (row.broke and row.actor == _ALONE)
        ]
        track = tag("svg", marks, viewBox=f"0 0 {len(rows)} 1", preserveAspectRatio="none")
        lanes.append(tag("div", tag("span", actor), track, class_="lane"))
    return tag("div", lanes, class_="chart crowded" if len(actors) > 8 else "chart")


def _table(violation: Violation, rows: Sequence[_Row], actors: Sequence[str]) -> Html:
    apart = 0 < len(actors) <= _COLUMNS
    headings = ["step", *(actors if apart else ["who", "what"]), "balances"]
    named = {line.where for line in violation.hint.lines} if violation.hint else set()
    body: list[Html] = []
    known: dict[str, str | None] = {}
    shown: dict[str, str] = {}
    for above, row in zip([rows[0], *rows], rows, strict=False):
        paths = {each.line.path if each.line else None for each in (above, row)}
        what = _what(row, named, violation.check, len(paths) == 1 and above.actor == row.actor)
        if row.actor == _ALONE:
            cells = [tag("td", what, colspan=len(headings) - 2)]
        elif apart:
            cells = [
                tag("td", what, class_="busy") if actor == row.actor else tag("td")
                for actor in actors
            ]
        else:
            cells = [tag("td", row.actor, class_="who"), tag("td", what, class_="busy")]
        now = row.balances or dict.fromkeys(known)  # none: nobody looked after this step
        news = {name: held for name, held in now.items() if known.get(name, "") != held}
        moved = {
            name: held
            for name, held in news.items()
            if held is not None and (name not in shown or not same_amount(held, shown[name]))
        }
        known |= news
        shown |= moved
        amounts = [tag("span", f"{name} {held}") for name, held in moved.items()]
        body.append(
            tag(
                "tr",
                tag("th", row.label, scope="row"),
                cells,
                tag("td", amounts[:6], "…" * (len(amounts) > 6), class_="amounts"),
                class_=row.state
                + " locked" * any(kind.startswith("holds") for kind, _ in row.notes),
                data_actor="" if row.actor == _ALONE else row.actor,
                data_balances=json.dumps(list(news.items())),
            )
        )
    head = tag("thead", tag("tr", [tag("th", heading, scope="col") for heading in headings]))
    return tag("table", head, tag("tbody", body), class_="apart" if apart else "")


def _what(row: _Row, named: set[str], check: str, same_file: bool) -> Html:
    lines = [row.line, *row.passed] if row.line and row.line.path else row.passed
    notes = [*row.notes, *([("broke", f"breaks {check}")] if row.broke else [])]
    return tag(
        "div",
        [tag("div", row.operation, class_="operation")] if row.operation else [],
        [source_line(line, line.where in named, same_file and line is row.line) for line in lines],
        [tag("span", text, class_=f"note {kind}") for kind, text in notes],
        class_="what",
    )


def source_line(line: Line, named: bool = False, same_file: bool = False) -> Html:
    """What is marked "again" is left out of the table, and shown in the panel."""
    file = tag("span", line.where.rpartition(":")[0], class_="again" * same_file)
    place = tag("span", file, f":{line.number}", class_="where")
    return tag(
        "div",
        place,
        " ",
        tag("code", asked(line), class_="sql" * is_sql(line)),
        class_="line named" if named else "line",
    )
