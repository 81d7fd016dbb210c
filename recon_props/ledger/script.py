"""A scenario worked out for one ledger: its accounts, its funding and each posting's effect."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from difflib import get_close_matches
from typing import Any

from recon_props.errors import CannotRun
from recon_props.ledger.adapter import Abilities
from recon_props.ledger.contract import Account, Leg, Transaction
from recon_props.ledger.scenario import (
    GHOST,
    LEG_FAULTS,
    LOST_LEG,
    OpenedAs,
    Operation,
    ResultOf,
    Scenario,
)
from recon_props.ledger.spec import LedgerSpec

FUNDER, GHOST_ACCOUNT = "funder", "ghost"
#: From this amount on a ledger may refuse: columns have their limits.
LARGE = Decimal(1_000_000)
ZERO = Decimal(0)


@dataclass(frozen=True, slots=True, eq=False)
class Posting:
    """What is to happen once, however often it is asked for."""

    key: str
    legs: tuple[Leg, ...]
    #: (index of an account, change in its balance)
    effect: tuple[tuple[int, Decimal], ...]
    method: str
    args: tuple[Any, ...]
    #: The posting that this one reverses.
    undoes: Posting | None = None
    #: May a ledger refuse it even when it is affordable?
    optional: bool = False
    balanced: bool = True
    funds: bool = False

    def __str__(self) -> str:
        if self.undoes is not None:
            return f"the reversal of {self.undoes.key}"
        return str(Operation("transfer" if is_transfer(self.legs) else "post", self.legs, self.key))


@dataclass(frozen=True, slots=True, eq=False)
class Order:
    """An operation, with the posting that it sends and the named operations that it waits for."""

    operation: Operation
    posting: Posting | None = None
    needs: tuple[str, ...] = ()


def plain_type(spec: LedgerSpec) -> str:
    """The type of an account that a scenario says nothing about."""
    types = spec.account_types
    return min(
        types,
        key=lambda name: (
            types[name].normal_side != "credit",
            bool(types[name].credit_limit),
            name != "liability",
        ),
    )


def account_for(spec: LedgerSpec, name: str, kind: OpenedAs) -> Account:
    type_name = kind.type or plain_type(spec)
    currency = kind.currency or next(iter(spec.currencies))
    for value, known in ((type_name, spec.account_types), (currency, spec.currencies)):
        if value not in known:
            raise CannotRun(f"{name} is opened as {value!r}; the ledger has {', '.join(known)}.")
    declared = spec.account_types[type_name]
    floor = None if spec.overdraft or kind.unlimited else ZERO - declared.credit_limit
    return Account(name, type_name, currency, declared.normal_side, floor)


def minor_unit(spec: LedgerSpec, currency: str) -> Decimal:
    return Decimal(1).scaleb(-spec.currencies[currency])


def is_transfer(legs: tuple[Leg, ...]) -> bool:
    return [leg.side for leg in legs] == ["debit", "credit"] and legs[0].amount == legs[1].amount


class Script:
    """Worked out once, and played under any number of schedules.

    `most` caps the size of a funding posting in each currency, for a ledger whose rules do.
    """

    def __init__(
        self, scenario: Scenario, abilities: Abilities, most: Mapping[str, Decimal] | None = None
    ) -> None:
        self.scenario = scenario
        self.abilities = abilities
        spec = self.spec = abilities.spec
        if unknown := [name for name in scenario.accounts if name not in scenario.baseline]:
            raise CannotRun(f"Scenario: give {unknown[0]!r} a balance in baseline.")
        #: The scenario's own accounts, then the funders, then any ghost.
        self.accounts = [
            account_for(spec, name, scenario.accounts.get(name) or OpenedAs())
            for name in scenario.baseline
        ]
        self.own = len(self.accounts)
        #: The accounts that local rules see. To a ledger, an unlimited one is a funder.
        self.ruled = [
            index
            for index, name in enumerate(scenario.baseline)
            if name not in scenario.accounts or not scenario.accounts[name].unlimited
        ]
        self.index = {account.id: index for index, account in enumerate(self.accounts)}
        amounts = [leg.amount for operation in scenario.operations() for leg in operation.legs]
        self.large = max([sum(map(abs, scenario.baseline.values()), ZERO), *amounts]) >= LARGE
        self.funders: set[str] = set()
        self.funding = [Order(Operation("post", p.legs, p.key), p) for p in self._fund(most or {})]
        self.opened = list(self.accounts)

        self._postings: dict[str, Posting] = {}
        self._reversals: dict[str, Posting] = {}
        self._variants: dict[tuple[Posting, str], Posting] = {}
        self._named: set[str] = set()
        self._define(scenario)
        self.before = self._orders(scenario.before, 0)
        self.clients = [self._orders(ops, n) for n, ops in enumerate(scenario.clients, 1)]
        self.size = sum(map(len, (self.funding, self.before, *self.clients)))
        self.awaited = {key for orders in self.clients for order in orders for key in order.needs}
        #: Do we know what every operation should do to the balances?
        self.predictable = all(operation.kind != "call" for operation in scenario.operations())
        #: Has the observer found that each of its reads begins by taking the same lock?
        self.has_one_door = False
        #: Has its set-up, which goes the same way in every schedule, been seen to keep the checks?
        self.starts_sound = False
        self.ids = [account.id for account in self.accounts]
        self.units = [minor_unit(spec, account.currency) for account in self.accounts]
        #: For each currency, the indexes of its debit-normal and of its credit-normal accounts.
        self.sides: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for index, account in enumerate(self.accounts):
            self.sides[account.currency][account.normal_side == "credit"].append(index)

    def _add(self, name: str, kind: OpenedAs) -> str:
        while name in self.scenario.baseline:
            name += "_"
        if name not in self.index:
            self.index[name] = len(self.accounts)
            self.accounts.append(account_for(self.spec, name, kind))
        return name

    def _fund(self, most: Mapping[str, Decimal]) -> Iterator[Posting]:
        spec = self.spec
        equity = self.abilities.has("post") and "equity" in spec.account_types
        for account in self.accounts[: self.own]:
            if not (balance := self.scenario.baseline[account.id]):
                continue
            first = account.currency == next(iter(spec.currencies))
            name = FUNDER if first else f"{FUNDER}-{account.currency}"
            funder = self._add(name, OpenedAs("equity" if equity else None, account.currency, True))
            self.funders.add(funder)
            credited = (account.normal_side == "credit") == (balance > 0)
            debited_name, credited_name = (funder, account.id) if credited else (account.id, funder)
            parts = _parts(abs(balance), most.get(account.currency), spec, account.currency)
            for number, amount in enumerate(parts):
                legs = Leg(debited_name, "debit", amount), Leg(credited_name, "credit", amount)
                key = f"fund-{account.id}" + (f"-{number + 1}" if number else "")
                yield replace(self.posting(key, legs), funds=True)

    def posting(self, key: str, legs: tuple[Leg, ...], ghostly: bool = False) -> Posting:
        effect: dict[int, Decimal] = {}
        net: dict[str, Decimal] = {}
        for leg in legs:
            if (index := self.index.get(leg.account)) is None:
                raise CannotRun(f"Scenario: give {leg.account!r} a balance in baseline.")
            account = self.accounts[index]
            if leg.amount % minor_unit(self.spec, account.currency):
                raise CannotRun(
                    f"Scenario: {leg.amount} has more decimal places than {account.currency}."
                )
            change = leg.amount if leg.side == account.normal_side else -leg.amount
            effect[index] = effect.get(index, ZERO) + change
            net[account.currency] = net.get(account.currency, ZERO) + leg.signed
        args: tuple[Any, ...]
        if self.abilities.has("post") and not (
            self.abilities.has("transfer") and self._plain(legs)
        ):
            method, args = "post", (Transaction(key, legs),)
        elif is_transfer(legs):
            method, args = "transfer", (key, legs[0].account, legs[1].account, legs[0].amount)
        else:
            raise CannotRun(f"Scenario: {key} is no plain transfer, and the adapter has no post.")
        balanced = bool(legs) and not any(net.values())
        optional = self.large or ghostly or len(effect) < len(legs) or not balanced
        changes = tuple(effect.items()) if balanced else ()
        return Posting(key, legs, changes, method, args, None, optional, balanced)

    def _plain(self, legs: tuple[Leg, ...]) -> bool:
        accounts = [self.accounts[self.index[leg.account]] for leg in legs]
        kinds = {(account.normal_side, account.currency) for account in accounts}
        return is_transfer(legs) and kinds == {("credit", accounts[0].currency)}

    def _define(self, scenario: Scenario) -> None:
        """Give each key its posting. A ghost haunts every sending of its key."""
        keyed = [op for op in scenario.operations() if op.key and op.legs]
        keyed.sort(key=lambda op: op.fault is None or op.fault.kind != GHOST)
        legs: dict[str | None, tuple[Leg, ...]] = {}
        for operation in keyed:
            if legs.setdefault(operation.key, operation.legs) != operation.legs:
                raise CannotRun(f"Scenario: two different postings have the key {operation.key!r}.")
            if operation.key and operation.key not in self._postings:
                self._postings[operation.key] = self._sent(operation, operation.key)

    def _sent(self, operation: Operation, key: str) -> Posting:
        legs, fault = list(operation.legs), operation.fault
        if fault is not None and fault.kind in LEG_FAULTS and fault.at > len(legs):
            raise CannotRun(f"Scenario: {fault.kind} strikes leg {fault.at} of {len(legs)}.")
        if fault is None or fault.kind != GHOST:
            return self.posting(key, operation.legs)
        self.posting(key, operation.legs)  # for its checks
        leg = legs[fault.at - 1]
        real = self.accounts[self.index[leg.account]]
        name = self._add(f"{GHOST_ACCOUNT}-{real.id}", OpenedAs(real.type, real.currency, True))
        legs[fault.at - 1] = replace(leg, account=name)
        return self.posting(key, tuple(legs), ghostly=True)

    def _orders(self, operations: tuple[Operation, ...], client: int) -> list[Order]:
        orders = []
        for number, operation in enumerate(operations, 1):
            orders.append(self._order(operation, f"tx-{client}-{number}"))
            if operation.key and operation.kind in ("transfer", "post", "call"):
                self._named.add(operation.key)
        return orders

    def _order(self, operation: Operation, spare_key: str) -> Order:
        key, fault = operation.key, operation.fault
        if fault is not None and fault.kind in LEG_FAULTS and not operation.legs:
            raise CannotRun(f"Scenario: {fault.kind} strikes only a transfer or a post.")
        if operation.kind == "read":
            if operation.name not in self.scenario.baseline:
                raise CannotRun(f"Scenario: give {operation.name!r} a balance in baseline.")
            return Order(operation)
        if operation.kind == "call":
            if not self.abilities.has(operation.name):
                near = get_close_matches(operation.name, sorted(self.abilities.methods), n=1)
                hint = f"Did you mean {near[0]!r}?" if near else "Add it, or call another."
                raise CannotRun(f"The adapter has no method {operation.name!r} to call. {hint}")
            needs = tuple(ref.key for ref in references((operation.args, operation.kwargs)))
            if missing := [name for name in needs if name not in self._named]:
                raise CannotRun(f"Scenario: no earlier operation is named {missing[0]!r}.")
            return Order(operation, needs=needs)
        if operation.legs:
            posting = self._postings[key] if key else self._sent(operation, spare_key)
            if fault is not None and fault.kind == LOST_LEG:
                legs = posting.legs[: fault.at - 1] + posting.legs[fault.at :]
                posting = self.posting(posting.key, legs)
            return Order(operation, posting)
        if key is None or key not in self._postings:
            raise CannotRun(f"Scenario: no posting has the key {key!r}, to {operation.kind}.")
        if operation.kind == "recover":
            return Order(operation, self._postings[key])
        return Order(operation, self._reversal(key), (key,) if key in self._named else ())

    def _reversal(self, key: str) -> Posting:
        if key not in self._reversals:
            original = self._postings[key]
            mirror = self.posting(f"{key}-reversal", mirrored(original.legs), original.optional)
            if self.abilities.has("reverse"):
                mirror = replace(mirror, method="reverse", args=(key,))
            self._reversals[key] = replace(mirror, undoes=original)
        return self._reversals[key]

    def variant(self, posting: Posting, way: str) -> Posting:
        """The same posting "again", or its money "back", under a new key."""
        if (posting, way) not in self._variants:
            legs = posting.legs if way == "again" else mirrored(posting.legs)
            self._variants[posting, way] = self.posting(f"{posting.key}-{way}", legs)
        return self._variants[posting, way]


def mirrored(legs: tuple[Leg, ...]) -> tuple[Leg, ...]:
    """Each leg on its other side, last first, so that a transfer's mirror is a transfer."""
    return tuple(
        Leg(leg.account, "credit" if leg.side == "debit" else "debit", leg.amount)
        for leg in reversed(legs)
    )


def _parts(total: Decimal, most: Decimal | None, spec: LedgerSpec, currency: str) -> list[Decimal]:
    """`total` in nearly equal parts of at most `most`, unless that would take very many."""
    if most is None or total <= most or total > most * 200:
        return [total]
    unit = minor_unit(spec, currency)
    count = int((total + most - unit) // most)
    each, spare = divmod(int(total / unit), count)
    return [(each + (number < spare)) * unit for number in range(count)]


def references(value: Any) -> Iterator[ResultOf]:
    if isinstance(value, ResultOf):
        yield value
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from references(item)
