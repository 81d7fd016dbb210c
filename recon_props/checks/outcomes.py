"""The two outcomes: each posting happens once, and the ledger does what it can afford."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from operator import le

from recon_props.checks.check import EXACTLY_ONCE, Mismatch, check
from recon_props.ledger.history import ACKNOWLEDGED, LOST, REFUSED, Attempt, History
from recon_props.ledger.script import ZERO, Posting
from recon_props.ledger.view import View

#: The lowest and the highest that each account of a posting's effect may hold before it.
Room = Sequence[tuple[Decimal, Decimal]]
_LISTED = 4


@check(EXACTLY_ONCE, when=lambda view: view.history.script.predictable and not view.lagging)
def exactly_once(view: View) -> Iterator[Mismatch]:
    history = view.history
    low, high = history.bounds()
    amounts = view.amounts
    if amounts == low == high:
        return
    within = view.whole and all(map(le, low, amounts)) and all(map(le, amounts, high))
    for index, balance in enumerate(() if within else amounts):
        if balance is not None and not low[index] <= balance <= high[index]:
            name = history.script.ids[index]
            allowed = f"{low[index]:f}" + (
                f" to {high[index]:f}" if high[index] > low[index] else ""
            )
            yield Mismatch(
                f"{name} = {allowed} ({_answers(history, index)})", f"{name} = {balance:f}"
            )
            return
    if view.whole and not history.flying and low != high:
        try:
            if history.explain(view.amounts) is None:
                keys = ", ".join(posting.key for posting in history.doubtful()[:_LISTED])
                yield Mismatch(
                    f"what ended unknown ({keys}) happened wholly or not at all",
                    ", ".join(f"{a.id} = {b:f}" for a, b in list(view.balances())[: 2 * _LISTED]),
                )
        except TimeoutError:
            history.unexplained = True


def _answers(history: History, index: int) -> str:
    said = [
        f"{posting.key} {' then '.join(attempt.outcome or 'in flight' for attempt in attempts)}"
        for posting, attempts in history.by_posting.items()
        if any(at == index for at, _ in posting.effect)
    ]
    if len(said) > _LISTED:  # what was simply acknowledged says least
        said.sort(key=lambda answer: answer.endswith(ACKNOWLEDGED) and " then " not in answer)
    more = [f"and {len(said) - _LISTED} more"] if len(said) > _LISTED else []
    return ", ".join(said[:_LISTED] + more) or "no posting touches it"


def overdraws(history: History, posting: Posting, room: Room) -> bool:
    accounts = history.script.accounts
    return any(
        change < 0 and (floor := accounts[index].floor) is not None and low + change < floor
        for (index, change), (low, _) in zip(posting.effect, room, strict=True)
    )


def is_affordable(history: History, posting: Posting) -> bool:
    low, high = history.bounds()
    return not overdraws(history, posting, [(low[at], high[at]) for at, _ in posting.effect])


def to_try_at_rest(view: View) -> list[Posting]:
    """What failed without effect, under a new key; or else anything, to see that it still works."""
    history, script = view.history, view.history.script
    doubts = len(history.doubtful())
    if history.unexplained or (happened := history.explain(view.amounts)) is None:
        return []
    history.resolve(happened)
    again = []
    plain = [posting for posting in history.by_posting if not posting.optional]
    for posting in plain:
        if history.happened(posting) or not is_affordable(history, posting):
            continue
        if posting.method != "reverse":
            again.append(script.variant(posting, "again"))
        elif doubts <= 1 and all(
            a.outcome != REFUSED or a.fault for a in history.by_posting[posting]
        ):
            again.append(posting)  # a reversal has no key of ours, and a refusal is final
    others = (
        script.variant(posting, way)
        for posting in reversed(plain)
        if not posting.funds
        for way in ("back", "again")
    )
    return again or list(islice((each for each in others if is_affordable(history, each)), 1))


def affordable_succeeds(
    history: History,
    attempts: Sequence[Attempt],
    may_refuse: Callable[[Posting, Room], bool],
    repeats_excused: bool,
) -> Iterator[Mismatch]:
    """The part of progress that is about answers; the scheduler finds deadlocks and spins."""
    widest = None
    for attempt in attempts:
        posting = attempt.posting
        if attempt.outcome == ACKNOWLEDGED or posting is None:
            continue
        if attempt.fault or posting.optional or (repeats_excused and _is_repeat(history, attempt)):
            continue
        history.bounds()
        if attempt.alone:
            room = attempt.room
        elif attempt.outcome == REFUSED:
            widest = widest or _widest(history)
            room = [widest[index] for index, _ in posting.effect]
        else:
            continue  # such as a deadlock victim: it is tried again at rest
        if not overdraws(history, posting, room) and not may_refuse(posting, room):
            assert attempt.error is not None
            why = "running alone" if attempt.alone else "in any order of the others"
            did = "was refused" if attempt.outcome == REFUSED else "failed"
            yield Mismatch(
                f"{posting} succeeds: it is affordable {why}",
                f"it {did} with {attempt.error}",
            )


def _is_repeat(history: History, attempt: Attempt) -> bool:
    """Had its key been sent before it was answered? Such a request may be refused."""
    assert attempt.posting is not None and attempt.ended is not None
    same_key = [
        other
        for other in history.attempts
        if other is not attempt and other.posting and other.posting.key == attempt.posting.key
    ]
    return any(other.began < attempt.ended and other.outcome != LOST for other in same_key)


def _widest(history: History) -> list[tuple[Decimal, Decimal]]:
    """How low and high some order of the operations that were not refused takes each account."""
    low = [ZERO] * len(history.script.accounts)
    high = low.copy()
    for posting, attempts in history.by_posting.items():
        # What the director did before the race is settled; what it does after has not begun.
        if attempts[0].client == 0 and attempts[0].outcome == ACKNOWLEDGED:
            for index, change in posting.effect:
                low[index] += change
                high[index] += change
            continue
        times = sum(attempt.outcome not in (REFUSED, LOST) for attempt in attempts)
        for index, change in posting.effect:
            (low if change < 0 else high)[index] += change * times
    return list(zip(low, high, strict=True))
