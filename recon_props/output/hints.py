"""A root-cause hint, drawn from the story of a violation. Where that shows no cause, none."""

from __future__ import annotations

from recon_props.output.results import Hint, Violation


def hint_for(violation: Violation) -> Hint | None:
    steps = violation.story.steps[: violation.step]
    for at, step in enumerate(steps[:-1]):
        if step.preempted:
            other = steps[at + 1]
            cause = f"{step.actor} was overtaken after {step.line.where} by {other.actor}."
            return Hint(cause.capitalize(), lines=(step.line,))
    return None
