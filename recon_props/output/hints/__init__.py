"""A root-cause hint, drawn from the trail of a violation. Where that shows no cause, none."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from recon_props.checks import check as checks
from recon_props.output.hints import faults, races, stalls, values
from recon_props.output.hints.trail import Pointer, Trail
from recon_props.output.results import Hint, Violation

#: Gives a hint whose text names its lines through the pointer, or None if it does not apply.
Rule = Callable[[Violation, Trail, Pointer], Hint | None]

#: The strongest evidence first.
_MISPLACED_MONEY: tuple[Rule, ...] = (
    faults.ignored_answer,
    faults.swallowed_error,
    faults.ghost_passed,
    faults.undone_though_landed,
    faults.outlived_cancellation,
    faults.cut_short,
    faults.marked_too_early,
    faults.new_key_each_time,
    faults.ignored_timeout,
    faults.acknowledged_for_nothing,
    races.stale_read,
    races.two_commits,
    faults.refused_after_writing,
    values.overwritten,
    races.seen_half_done,
    values.balances_left_behind,
)
_RULES: dict[str, tuple[Rule, ...]] = {
    checks.SIGN_CONVENTION: (values.side_chosen,),
    checks.PRECISION: (values.inexact,),
    checks.DOUBLE_ENTRY: (*_MISPLACED_MONEY[:3], values.rounded_legs, races.two_commits),
    checks.NON_NEGATIVE: (faults.ignored_timeout, races.stale_read, values.lax_guard),
    checks.TIME: (values.stamped_again, values.other_clock),
    checks.CONSERVATION: _MISPLACED_MONEY,
    checks.EXACTLY_ONCE: _MISPLACED_MONEY,
    checks.PROGRESS: (
        stalls.never_released,
        stalls.cycle,
        stalls.worker_died,
        stalls.never_woken,
        stalls.spin,
        stalls.turned_away,
    ),
}


def hint_for(violation: Violation, trail: Trail) -> Hint | None:
    rules = _RULES.get(violation.check, (races.stale_read,)) if trail.whole else (stalls.spin,)
    for rule in rules:
        at = Pointer()
        if (hint := rule(violation, trail, at)) is not None:
            return replace(hint, cause=hint.cause[0].upper() + hint.cause[1:], lines=at.lines)
    return None
