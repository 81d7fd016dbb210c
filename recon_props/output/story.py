"""Tells a violation in a few lines: who ran which line, and what the balances were."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from decimal import Decimal

from recon_props.output.results import Call, Line, StoryStep, Violation

_MOST_ROWS, _MOST_BALANCES, _WIDEST = 24, 6, 110
_COMMENT = re.compile(r"""\s+# [^"']*$""")
_QUALIFIER = re.compile(r"\b[A-Za-z_]\w*\.(?=\w)")
_MADE_UP = r"tx-\d+-\d+(?![\w/-])"
_SQL_VERBS = frozenset(
    {"select", "insert", "update", "delete", "merge", "replace", "with", "call", "lock"}
    | {"begin", "commit", "rollback"}
)


def tell(violation: Violation) -> str:
    before, after = alone(violation)
    rows = [("start", _balances(_start(violation)))]
    rows += [("before", _called(call)) for call in before]
    middle = list(_race(violation))
    if len(middle) > _MOST_ROWS:
        half = _MOST_ROWS // 2
        middle[half:-half] = [("", f"... {len(middle) - _MOST_ROWS} more lines ...")]
    rows += [*middle, *(("at rest", _called(call)) for call in after)]
    tidy = keys_dropped(violation)
    rows = [(label, tidy(text)) for label, text in rows]
    rows += [("expected", violation.expected), ("actual", violation.actual)]
    if hint := violation.hint:
        rows += [("hint", hint.cause), *([("", hint.cure)] if hint.cure else [])]
    width = max(len(label) for label, _ in rows)
    lines = [f"  {label:<{width}}  {printable(text)}".rstrip() for label, text in rows]
    return "\n".join([violation.title, *lines])


def _start(violation: Violation) -> dict[str, str]:
    """Each account's baseline, and how it differs from the plainest kind."""
    start = dict(violation.story.baseline)
    for name, kind in violation.scenario.accounts.items():
        if traits := [*filter(None, (kind.currency, kind.type, "no floor" * kind.unlimited))]:
            start[name] += f" ({', '.join(traits)})"
    return start


def alone(violation: Violation) -> tuple[list[Call], list[Call]]:
    """The calls worth telling that were made before the clients started, and after they ended."""
    calls = list(violation.story.calls)
    if violation.phase == "set-up":
        return calls[-3:], []
    start = next((n for n, call in enumerate(calls) if "client" in call.actor), len(calls))
    before = [call for call in calls[:start] if " as fund-" not in call.operation]
    after = [call for call in calls[start:] if "client" not in call.actor]
    return before, after[-3:] if violation.phase == "rest" else []


def _called(call: Call) -> str:
    return f"{call.operation}: {call.outcome}"


def keys_dropped(violation: Violation) -> Callable[[str], str]:
    """Takes out of a text each key that we made up, and that nothing else refers to."""
    said = [violation.expected, violation.actual, *(c.operation for c in violation.story.calls)]
    uses = Counter(re.findall(_MADE_UP, " ".join(said)))
    key = re.compile(rf" as ({_MADE_UP})(?=$|:)")
    return lambda text: key.sub(lambda found: found[0] * (uses[found[1]] > 1), text)


def printable(text: str) -> str:
    """One line with no control characters, whatever a ledger put into its errors or names."""
    return "".join(char if char.isprintable() else " " for char in text)


def _race(violation: Violation) -> Iterator[tuple[str, str]]:
    """A row for each operation begun, each statement sent, and each step that matters."""
    steps = violation.story.steps[: violation.step]
    named = {line.where for line in violation.hint.lines} if violation.hint else set()
    wanted = {wait.taken_at.where for wait in violation.story.waits if wait.taken_at}
    named |= wanted & {where for step in steps for where in step.holds}  # not a driver's own lock
    halves = _halves(violation.story.steps)
    shown: Mapping[str, str | None] = violation.story.baseline
    sends = {step.line.where for step in steps if is_sql(step.line)}
    doing: dict[str, str] = {}
    told: set[tuple[str, str]] = set()
    speaker = ""
    for number, step in enumerate(steps, 1):
        changed = {
            name: held
            for name, held in step.balances.items()
            if held is not None and not same_amount(held, shown.get(name))
        }
        shown = {**shown, **changed}
        texts = []
        if step.timed_out:
            texts.append("  -> its wait timed out")
        if step.operation and doing.get(step.actor) != step.operation:
            texts.append(step.operation)
            told = {each for each in told if each[0] != step.actor}
        doing[step.actor] = "" if step.outcome else step.operation
        notes, ending = _notes(step, changed, number < len(steps)), _last_line(step)
        # An answer needs no line beside it: that would only be the last of some helper.
        bare = notes == [step.outcome] and ending.where not in named and not is_sql(ending)
        spelt = {
            line: f"  {_placed(line)}{halves.get((number, line), '')}"
            for line in (step.line, *step.passed)
        }
        for line, text in spelt.items():
            half = halves.get((number, line))
            if half == "":  # the write follows at once, and stands for the line
                continue
            fresh = line.where in named and (half or (step.actor, line.where) not in told)
            if (is_sql(line) or (fresh and line.where not in sends)) and not (
                line == ending and notes
            ):
                texts.append(text)
            told.add((step.actor, line.where))
        if notes:
            texts.append(f"{'' if bare else spelt[ending]}  -> {'; '.join(notes)}")
        elif number == len(steps) and spelt[ending] not in texts:
            texts.append(spelt[ending])
        for text in texts:
            yield step.actor if step.actor != speaker else "", text
            speaker = step.actor


def _halves(steps: Sequence[StoryStep]) -> dict[tuple[int, Line], str]:
    """Labels for the two steps of `x += y`, by step number and line, where others ran between."""
    labels: dict[tuple[int, Line], str] = {}
    reads: dict[tuple[str, str], tuple[int, Line]] = {}
    turn = 0
    for number, step in enumerate(steps, 1):
        turn = turn if turn and steps[turn - 1].actor == step.actor else number
        for line in dict.fromkeys([step.line, *step.passed]):
            if line.detail != "write":
                reads[step.actor, line.where] = number, line
            elif read := reads.pop((step.actor, line.where), None):
                apart = read[0] < turn
                labels[read] = "  (before its write)" * apart
                labels |= {(number, line): "  (the write)"} if apart else {}
    return labels


def same_amount(balance: str, before: str | None) -> bool:
    return Decimal(balance) == Decimal(before or 0)


def _notes(step: StoryStep, changed: Mapping[str, str], goes_on: bool) -> list[str]:
    notes = [f"fault: {step.fault}"] if step.fault else []
    notes += [step.outcome] if step.outcome else []
    notes += [f"waits for {step.waits}"] if step.waits and step.waits != "a signal" else []
    notes += ["paused"] if step.preempted and goes_on else []
    return notes + ([_balances(changed)] if changed else [])


def is_sql(line: Line) -> bool:
    return bool(line.path) and line.detail.partition(" ")[0].lower() in _SQL_VERBS


def asked(line: Line) -> str:
    """The line's SQL, if it sent any; else its source."""
    return line.detail if is_sql(line) else _COMMENT.sub("", line.source)


def _last_line(step: StoryStep) -> Line:
    return step.passed[-1] if step.passed else step.line


def _placed(line: Line) -> str:
    text = " ".join(asked(line).split())
    if len(text) > _WIDEST and is_sql(line):  # an ORM's: keep the end, where the WHERE is
        text = _QUALIFIER.sub("", text.replace('"', ""))
    return f"{line.where}  {text if len(text) <= _WIDEST else text[: _WIDEST - 3] + '...'}".strip()


def place(step: StoryStep) -> str:
    """Such as `wallet.py:31  if balance < amount:`."""
    return _placed(_last_line(step))


def _balances(balances: Mapping[str, str | None]) -> str:
    shown = [f"{name} {amount}" for name, amount in list(balances.items())[:_MOST_BALANCES]]
    more = len(balances) - len(shown)
    return ", ".join(shown + ([f"and {more} more"] if more else [])) or "no accounts"
