"""What was asked of the ledger and what it answered, and so what its balances may be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from recon_props.engine.faults import Plan
from recon_props.ledger.adapter import Raised
from recon_props.ledger.script import ZERO, Order, Posting, Script

ACKNOWLEDGED, REFUSED, UNKNOWN = "acknowledged", "refused", "unknown"
#: The request never arrived.
LOST = "lost"

#: Partial sums tried in explaining the balances by the postings whose outcome is unknown.
MAX_EXPLANATIONS = 50_000


@dataclass(slots=True, eq=False)
class Attempt:
    """One call of the ledger. `began` and `ended` are places in the history's order of events."""

    order: Order
    posting: Posting | None
    client: int
    began: int
    #: Did no other call overlap it?
    alone: bool
    plan: Plan
    ended: int | None = None
    outcome: str | None = None
    result: Any = None
    error: Raised | None = None
    #: The fault that really struck it.
    fault: str | None = None
    #: If it failed alone: the lowest and highest that each account of its effect may have held.
    room: Sequence[tuple[Decimal, Decimal]] = ()


class History:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.attempts: list[Attempt] = []
        self.flying: list[Attempt] = []
        #: Those that have ended, but were not acknowledged or met a fault.
        self.troubled: list[Attempt] = []
        self.by_posting: dict[Posting, list[Attempt]] = {}
        #: Each attempt twice: as it began, and as it ended.
        self.events: list[Attempt] = []
        #: Has every call so far run alone and without a fault?
        self.calm = True
        self.unbalanced: list[Attempt] = []
        #: Were there too many unknown outcomes to tell whether each happened wholly?
        self.unexplained = False
        self._low = [ZERO] * len(script.accounts)
        self._high = self._low.copy()
        self._counted = 0
        self._fate: dict[Posting, str] = {}

    def begin(self, order: Order, posting: Posting | None, client: int, plan: Plan) -> Attempt:
        attempt = Attempt(order, posting, client, len(self.events), not self.flying, plan)
        if self.flying:
            self.calm = self.flying[0].alone = False
        self.attempts.append(attempt)
        self.flying.append(attempt)
        self.events.append(attempt)
        if posting is not None:
            self.by_posting.setdefault(posting, []).append(attempt)
        return attempt

    def end(self, attempt: Attempt, outcome: str) -> None:
        attempt.outcome, attempt.ended = outcome, len(self.events)
        self.flying.remove(attempt)
        self.events.append(attempt)
        if attempt.fault is not None or outcome != ACKNOWLEDGED:
            self.troubled.append(attempt)
            self.calm &= attempt.fault is None
        if attempt.posting and not attempt.posting.balanced and outcome == ACKNOWLEDGED:
            self.unbalanced.append(attempt)

    def outcomes(self, posting: Posting) -> set[str | None]:
        return {attempt.outcome for attempt in self.by_posting.get(posting, ())}

    def bounds(self) -> tuple[list[Decimal], list[Decimal]]:
        """The lowest and the highest balance that the answers so far allow each account."""
        low, high, events = self._low, self._high, self.events
        while (at := self._counted) < len(events):
            self._counted, attempt = at + 1, events[at]
            if (posting := attempt.posting) is None:
                continue
            if at == attempt.began:
                if attempt.alone and attempt.outcome != ACKNOWLEDGED:
                    attempt.room = [(low[index], high[index]) for index, _ in posting.effect]
                _apply(posting, low, high)
                continue
            fate = self._fate.get(posting)
            if attempt.outcome == ACKNOWLEDGED and fate != ACKNOWLEDGED:
                _apply(posting, high, low)
                self._fate[posting] = ACKNOWLEDGED
                if fate == UNKNOWN:
                    self._withdraw(posting)
            elif attempt.outcome == UNKNOWN and fate is None:
                self._fate[posting] = UNKNOWN
            else:
                self._withdraw(posting)
        return low, high

    def _withdraw(self, posting: Posting) -> None:
        """One sending of `posting`, which might have happened, has not."""
        for index, change in posting.effect:
            (self._low if change < ZERO else self._high)[index] -= change

    def doubtful(self) -> list[Posting]:
        """The postings that may or may not have happened."""
        self.bounds()
        return [posting for posting, fate in self._fate.items() if fate == UNKNOWN]

    def explain(self, balances: Sequence[Decimal]) -> list[Posting] | None:
        """Doubtful postings that, with the acknowledged ones, give `balances`; else `None`.

        Raises `TimeoutError` if there are too many ways to try.
        """
        doubtful = self.doubtful()
        low, high = self.bounds()
        # Each state is how far every balance lies above its lowest, and below its highest.
        start = (
            tuple(balance - least for balance, least in zip(balances, low, strict=True)),
            tuple(most - balance for balance, most in zip(balances, high, strict=True)),
        )
        if min(start[0] + start[1], default=ZERO) < 0:
            return None
        pending: list[tuple[int, Any, tuple[Posting, ...]]] = [(0, start, ())]
        seen = set()
        while pending:
            depth, state, happened = pending.pop()
            if depth == len(doubtful):
                return list(happened)
            if (depth, state) in seen:
                continue
            seen.add((depth, state))
            if len(seen) > MAX_EXPLANATIONS:
                raise TimeoutError
            posting = doubtful[depth]
            for did in (True, False):
                slack = list(state[0]), list(state[1])
                for index, change in posting.effect:
                    side = slack[(change > 0) != did]
                    side[index] -= abs(change)
                    if side[index] < 0:
                        break
                else:
                    chosen = (*happened, posting) if did else happened
                    pending.append((depth + 1, (tuple(slack[0]), tuple(slack[1])), chosen))
        return None

    def resolve(self, happened: Sequence[Posting]) -> None:
        """The balances have shown which of the doubtful postings happened."""
        for posting in self.doubtful():
            if posting in happened:
                _apply(posting, self._high, self._low)
                self._fate[posting] = ACKNOWLEDGED
            else:
                self._withdraw(posting)
                del self._fate[posting]

    def happened(self, posting: Posting) -> bool:
        return self._fate.get(posting) == ACKNOWLEDGED


def _apply(posting: Posting, falling: list[Decimal], rising: list[Decimal]) -> None:
    """Given (low, high), the posting may have happened; then given (high, low), it has."""
    for index, change in posting.effect:
        (falling if change < ZERO else rising)[index] += change
