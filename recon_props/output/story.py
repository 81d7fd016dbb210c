"""Tells a violation in a few lines: who ran which line, and what the balances were."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from decimal import Decimal

from recon_props.output.results import StoryStep, Violation

_MOST_ROWS, _MOST_BALANCES, _WIDEST = 16, 6, 88


def tell(violation: Violation) -> str:
    rows = [("start", _balances(violation.story.baseline))]
    calls = violation.story.calls
    first_client = next((n for n, call in enumerate(calls) if "client" in call.actor), len(calls))
    alone = [call for call in calls[:first_client] if " as fund-" not in call.operation]
    if violation.phase == "set-up":
        alone = list(calls[-3:])
    rows += [("before", f"{call.operation}: {call.outcome}") for call in alone]
    middle = list(_race(violation))
    if len(middle) > _MOST_ROWS:
        half = _MOST_ROWS // 2
        middle[half:-half] = [("", f"... {len(middle) - _MOST_ROWS} more lines ...")]
    rows += middle
    if violation.phase == "rest":
        late = [call for call in calls[first_client:] if "client" not in call.actor]
        rows += [("at rest", f"{call.operation}: {call.outcome}") for call in late[-3:]]
    rows += [("expected", violation.expected), ("actual", violation.actual)]
    rows += [("hint", str(violation.hint))] if violation.hint else []
    width = max(len(label) for label, _ in rows)
    lines = [f"  {label:<{width}}  {printable(text)}".rstrip() for label, text in rows]
    return "\n".join([violation.title, *lines])


def printable(text: str) -> str:
    """One line with no control characters, whatever a ledger put into its errors or names."""
    return "".join(char if char.isprintable() else " " for char in text)


def _race(violation: Violation) -> Iterator[tuple[str, str]]:
    """A row for each operation begun, and for each step after which something has changed."""
    steps = violation.story.steps[: violation.step]
    shown: Mapping[str, str | None] = violation.story.baseline
    doing: dict[str, str] = {}
    speaker = ""
    for number, step in enumerate(steps, 1):
        following = steps[number] if number < len(steps) else None
        changed = {
            n: b for n, b in step.balances.items() if b is not None and not _same(b, shown.get(n))
        }
        shown = {**shown, **changed}
        texts = []
        if step.operation and doing.get(step.actor) != step.operation:
            texts.append(step.operation)
        doing[step.actor] = "" if step.outcome else step.operation
        notes = _notes(step, changed, steps[number:])
        if notes or following is None or following.actor != step.actor:
            texts.append(f"  {place(step)}" + (f"  -> {'; '.join(notes)}" if notes else ""))
        for text in texts:
            yield step.actor if step.actor != speaker else "", text
            speaker = step.actor


def _same(balance: str, before: str | None) -> bool:
    return Decimal(balance) == Decimal(before or 0)


def _notes(step: StoryStep, changed: Mapping[str, str], later: Sequence[StoryStep]) -> list[str]:
    notes = [f"fault: {step.fault}"] if step.fault else []
    notes += [step.outcome] if step.outcome else []
    notes += [f"waits for {step.waits}"] if step.waits and step.waits != "a signal" else []
    notes += ["paused"] if step.preempted and later else []
    return notes + ([_balances(changed)] if changed else [])


def place(step: StoryStep) -> str:
    """Such as `wallet.py:31  if balance < amount:`."""
    line = step.passed[-1] if step.passed else step.line
    text = line.detail if len(line.detail) > len("next lock") else line.source
    text = " ".join(text.split())
    return f"{line.where}  {text if len(text) <= _WIDEST else text[: _WIDEST - 3] + '...'}".strip()


def _balances(balances: Mapping[str, str | None]) -> str:
    shown = [f"{name} {amount}" for name, amount in list(balances.items())[:_MOST_BALANCES]]
    more = len(balances) - len(shown)
    return ", ".join(shown + ([f"and {more} more"] if more else [])) or "no accounts"
