"""Hints for a wrong value that needs no race and no fault: a side, an amount, a stamp."""

from __future__ import annotations

import ast
from collections.abc import Callable
from itertools import pairwise

from recon_props.ledger.history import ACKNOWLEDGED
from recon_props.ledger.spec import STANDARD_SIDES
from recon_props.output.hints.faults import repeats
from recon_props.output.hints.source import Code, called
from recon_props.output.hints.trail import RAN, SQL, Event, Pointer, Trail, first, last
from recon_props.output.results import Hint, Line, Violation

_ROUNDS = frozenset({"round", "quantize"})
_EXACT = "Keep money in Decimal or in whole minor units from end to end."


def _ran(trail: Trail, test: Callable[[Code], object]) -> Event | None:
    return last(event for event in trail.before if event.kind == RAN and test(event.code))


def _caller(event: Event) -> Line | None:
    return event.stack[1].line if event.stack[1:] else None


def side_chosen(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    def names_a_type(code: Code) -> bool:
        texts = (node.value for node in code.nodes if isinstance(node, ast.Constant))
        return any(isinstance(text, str) and text.lower() in STANDARD_SIDES for text in texts)

    if (chosen := _ran(trail, names_a_type)) is None:
        return None
    return Hint(
        f"an account's side is chosen by its type at {at(chosen.line)}.",
        "Assets and expenses rise with a debit; liabilities, equity and revenue with a credit.",
    )


def _divides_plainly(code: Code) -> bool:
    divides = any(isinstance(node, ast.Div) for node in code.nodes)
    return divides and not any(
        isinstance(side, ast.Call) and called(side) == "Decimal"
        for node in code.nodes
        if isinstance(node, ast.BinOp)
        for side in (node.left, node.right)
    )


def inexact(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    if "as if rounded" in violation.actual and (event := _ran(trail, lambda c: c.calls & _ROUNDS)):
        return Hint(
            f"the amount is rounded at {at(event.line)}.",
            "Round to the places of the account's own currency, or not at all.",
        )
    if event := _ran(trail, lambda code: "float" in code.calls):
        return Hint(f"the amount becomes a float at {at(event.line)}.", _EXACT)
    if event := _ran(trail, _divides_plainly):
        return Hint(f"the amount is divided at {at(event.line)}, which is not exact.", _EXACT)
    return None


def _is_unfinished(trail: Trail, events: list[Event]) -> bool:
    """Does the job go on to write where it last wrote before the check failed?"""
    writes = [(event.tick, access) for event in events for access in trail.writes(event)]
    made = [access for tick, access in writes if tick < trail.broken][-1:]
    return any(tick >= trail.broken and any(map(access.meets, made)) for tick, access in writes)


def rounded_legs(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    """Most ledgers round somewhere, so that is a cause only if no leg is missing."""
    if not violation.actual.startswith("debits"):
        return None
    for job, events in trail.begun()[:1]:
        if job.fault or _is_unfinished(trail, events):
            continue
        if event := last(e for e in events if e.kind == RAN and e.code.calls & _ROUNDS):
            return Hint(
                f"legs are rounded one by one at {at(event.line, _caller(event))}.",
                "Give the last leg what the others leave of the total.",
            )
    return None


def lax_guard(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    account = violation.actual.partition(" = ")[0]

    def on_account(event: Event, writes: bool) -> bool:
        accesses = trail.writes(event) if writes else trail.reads(event)
        return any(access.account == account for access in accesses)

    debit = last(event for event in trail.before if on_account(event, True))
    guard = debit and last(
        event
        for event in trail.of(debit.job)
        if event.tick < debit.tick and event.kind == RAN and event.code.refuses
        if on_account(event, False)
        if any(isinstance(node, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for node in event.code.nodes)
    )
    if debit is None or guard is None or "by its journal" in violation.actual:
        return None
    if any(e.job != debit.job and trail.writes(e) for e in trail.before if e.tick > guard.tick):
        return None
    return Hint(
        f"the test at {at(guard.line)} let {trail.who(debit)} take {account} below its floor at "
        f"{at(debit.line)}, with nobody in between.",
        "Refuse whenever the balance less the amount is below the account's floor.",
    )


def overwritten(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for job, events in trail.begun():
        writes = [(e, a) for e in events for a in trail.writes(e) if a.account and e.kind != SQL]
        for (one, access), (other, again) in pairwise(writes):
            looks = [event for event in events if any(map(access.meets, trail.reads(event)))]
            read = last(event for event in looks if event.tick <= other.tick)
            same = access.key is not None and access.meets(again) and one.line != other.line
            if same and read and read.tick < one.tick:
                return Hint(
                    f"{job.client} read {access} at {at(read.line)} and wrote it at "
                    f"{at(one.line)}, then overwrote that at {at(other.line)} from the old value.",
                    "Add each leg to the balance as it then is, or refuse one account in two legs.",
                )
    return None


def balances_left_behind(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    usual = last(
        event for event in trail.before if event.job is not None and trail.moves_money(event)
    )
    for job, events in trail.begun()[:1]:
        noted = last(event for event in events if trail.writes(event))
        wholly = job.outcome == ACKNOWLEDGED and "sum of its journal" in violation.expected
        if usual and noted and wholly and not any(map(trail.moves_money, events)):
            return Hint(
                f"{job.client} wrote {trail.writes(noted)[0]} at "
                f"{at(noted.line, noted.frames[-1].line)}, but no balance, as other postings do at "
                f"{at(usual.line)}.",
                "Send every posting down the one path that writes both.",
            )
    return None


def stamped_again(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    for _, _, again in repeats(trail) if "never changes" in violation.expected else ():
        if write := first(event for event in again if trail.writes(event)):
            return Hint(
                f"the retry wrote its entry again at {at(write.line)}.",
                "Leave the entry alone when its key has been seen.",
            )
    return None


def _reads_the_machines_clock(code: Code) -> bool:
    asked = (ast.unparse(node.func) for node in code.nodes if isinstance(node, ast.Call))
    clocks = ("datetime.now", "datetime.utcnow", "datetime.today", "time.time", "timezone.now")
    return any(name.endswith(clocks) for name in asked)


def other_clock(violation: Violation, trail: Trail, at: Pointer) -> Hint | None:
    def is_naive(code: Code) -> bool:
        bare = (n for n in code.nodes if isinstance(n, ast.Call) and not (n.args or n.keywords))
        return _reads_the_machines_clock(code) and any(called(n) in ("now", "today") for n in bare)

    if "local time" in violation.actual and (event := _ran(trail, is_naive)):
        return Hint(f"the stamp at {at(event.line)} is in local time.", "Use datetime.now(UTC).")
    if "process" in violation.actual and (event := _ran(trail, _reads_the_machines_clock)):
        return Hint(
            f"the stamp at {at(event.line)} comes from the machine's clock.",
            "Stamp every entry from one clock, and pass that clock in.",
        )
    return None
