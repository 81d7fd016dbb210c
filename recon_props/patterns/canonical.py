"""What the six canonical patterns share: a drawn cast of accounts, and drawn amounts."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from typing import Any

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import rule
from recon_strategies import Choices, choices

from recon_props.engine.faults import SITE_FAULTS
from recon_props.ledger.scenario import LEG_FAULTS, Fault, Operation, Scenario
from recon_props.ledger.workload import Cast
from recon_props.patterns.machine import LedgerMachine

#: Parts of a full balance, in hundredths. 0 is one minor unit.
_SHARES = (80, 50, 100, 0, 10, 20, 33, 80, 101)
#: Too little for two payments; and enough that a double effect is not hidden by a refusal.
_WEALTH = (1, 1, 3)


@cache
def _only(machine: Any) -> st.SearchStrategy[Any]:
    rule = machine.setup_state().rules[0]
    return st.tuples(st.just(rule), st.fixed_dictionaries(rule.arguments))


@settings(settings.get_profile("default"), stateful_step_count=4)
class CanonicalPattern(LedgerMachine):
    cast: Cast
    #: A full balance.
    purse: Decimal

    def __init__(self) -> None:
        super().__init__()
        if len(self.rules) == 1:  # choosing among one rule would take a third of Hypothesis's time
            vars(self)["_rules_strategy"] = _only(type(self))

    @rule(choose=choices())
    def act(self, choose: Choices) -> None:
        """One rule and one draw a step: an `@initialize` would cost as much as all the rest."""
        (self.meddle if self.clients else self.begin)(choose)

    def begin(self, choose: Choices) -> None:
        """Start the pattern's core."""
        raise NotImplementedError

    def meddle(self, choose: Choices) -> None:
        """Start one more operation, or hold a client back."""
        raise NotImplementedError

    def headcount(self, choose: Choices) -> int:
        return choose.headcount(self.workload.max_concurrency, self.workload.crowd_rarity)

    def set_stage(self, choose: Choices) -> None:
        workload, purse = self.workload, choose.purse()
        types, currencies = len(workload.types), len(workload.currencies)
        self.cast = cast = workload.cast(choose.below(types), choose.below(currencies))
        everyday = purse is None or workload.bounds or workload.lift
        self.purse = cast.part(100) if everyday or purse is None else purse * cast.unit
        self._held: dict[str, Decimal] = {}
        # On a credit line, what can be spent may lie wholly below zero.
        floor = cast.account.floor
        self._base = floor if floor and not cast.least and choose.below(2) else Decimal(0)
        self._wealth = choose.of(_WEALTH)

    def open(self, name: str, funded: bool = True) -> str:
        if name not in self._held:
            self._held[name] = self._base + self.purse * self._wealth if funded else Decimal(0)
        return name

    def amount(self, choose: Choices) -> Decimal:
        unit = self.cast.unit
        return max(unit, self.purse * choose.of(_SHARES) / 100 // unit * unit)

    def split(
        self, choose: Choices, source: str, payees: Sequence[str], key: str | None = None
    ) -> Operation:
        """`source` pays the first payee or, if the ledger can, some of them uneven shares."""
        total, unit = self.amount(choose), self.cast.unit
        parts = 1 + choose.below(len(payees)) if self.cast.can_split else 1
        each = total / parts // unit * unit
        shares = [total - each * (parts - 1), *[each] * (parts - 1)] if each else [total]
        for payee in payees[: len(shares)]:
            self.open(payee, funded=bool(choose.below(2)))
        return self.cast.pay(self.open(source), list(zip(payees, shares, strict=False)), key)

    def fault(self, choose: Choices, kinds: Sequence[str], legs: int = 2) -> Fault:
        kind = choose.of(self.workload.faults(*kinds))
        if kind in SITE_FAULTS:  # contention adds sites that a lone call does not pass
            return Fault(kind, 1 + choose.below(self.workload.sites[kind] + 1))
        return Fault(kind, 1 + choose.below(legs) if kind in LEG_FAULTS else 1)

    def has_room(self, clients: int = 1) -> bool:
        return len(self.clients) + clients <= self.workload.max_concurrency

    def join(self, operation: Operation, fault: Fault | None = None) -> None:
        """A new client does `operation` if there is room for one; else the last client does."""
        (self.start if self.has_room() else self.then)(operation, fault=fault)

    def nudge(self, choose: Choices) -> None:
        self.advance(1 + choose.below(len(self.clients)), 1 + choose.below(30))

    def scenario(self) -> Scenario:
        built = self.cast.scenario(self._held, self.clients, self.earlier)
        self.baseline, self.accounts = built.baseline, built.accounts
        return super().scenario()
