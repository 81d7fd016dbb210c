"""The ways in which a scenario can be made smaller, the boldest first."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import Any

from recon_props.ledger.contract import Leg
from recon_props.ledger.scenario import LEG_FAULTS, Operation, Scenario, Turn
from recon_props.ledger.script import ZERO, is_transfer, mirrored, references
from recon_props.ledger.workload import NAMES, account_name

Clients = Sequence[Sequence[Operation]]


def size(scenario: Scenario) -> tuple[Any, ...]:
    """Each accepted change lowers this, so shrinking ends."""
    operations = list(scenario.operations())
    return (
        len(scenario.clients),
        len(operations),
        sum(op.fault is not None for op in operations),
        sum(len(op.legs) + (op.kind == "recover") * 3 for op in operations),
        len(scenario.baseline),
        sum(bool(k.type) + bool(k.currency) + k.unlimited for k in scenario.accounts.values()),
        len(scenario.before),
        sum(map(abs, _amounts(operations)), ZERO),
        sum(map(abs, scenario.baseline.values()), ZERO),
        scenario.seed != 0,
    )


def repeats(scenario: Scenario) -> bool:
    """Does any posting have one account in two legs?"""
    return any(len({leg.account for leg in op.legs}) < len(op.legs) for op in scenario.operations())


def fewer_clients(scenario: Scenario) -> Iterator[Scenario]:
    count = len(scenario.clients)
    width = count
    while width:
        for start in range(0, count, width):
            gone = range(start, min(count, start + width))
            without = _keeping(scenario, [n for n in range(count) if n not in gone])
            yield without
            # A ring is still a ring if the accounts that lost their link become one.
            ends = [op.legs for n in gone for op in scenario.clients[n] if len(op.legs) == 2]
            if ends and len(gone) < count:
                merged = {leg.account: ends[0][0].account for legs in ends for leg in legs}
                yield renamed(without, merged)
        width //= 2
    for first in range(count if count <= 4 else 0):
        for second in (n for n in range(count) if n != first):
            clients = list(scenario.clients)
            clients[first] = (*clients[first], *clients[second])
            del clients[second]
            yield replace(scenario, clients=tuple(clients), schedule=())


def _keeping(scenario: Scenario, kept: list[int]) -> Scenario:
    numbers = {old + 1: new + 1 for new, old in enumerate(kept)}
    schedule = [
        Turn(numbers.get(turn.actor, turn.actor), turn.steps)
        for turn in scenario.schedule
        if turn.actor < 0 or turn.actor in numbers
    ]
    clients = tuple(scenario.clients[number] for number in kept)
    return replace(scenario, clients=clients, schedule=tuple(schedule))


def simpler_operations(scenario: Scenario) -> Iterator[Scenario]:
    rows = [scenario.before, *scenario.clients]
    sent = {op.key: op for op in scenario.operations() if op.legs}

    def with_row(number: int, row: Iterable[Operation]) -> Scenario:
        changed = [*rows[:number], tuple(row), *rows[number + 1 :]]
        return replace(scenario, before=changed[0], clients=tuple(changed[1:]))

    for number, row in enumerate(rows):
        for at, operation in enumerate(row):
            head, tail = row[:at], row[at + 1 :]
            without = with_row(number, (*head, *tail))
            yield without
            if operation.legs:  # perhaps it only served to put money somewhere
                for sign in (1, -1):
                    baseline = dict(scenario.baseline)
                    for leg in operation.legs:
                        baseline[leg.account] -= sign * leg.signed
                    if min(baseline.values()) >= 0:
                        yield replace(without, baseline=baseline)
            if operation.fault is not None:
                yield with_row(number, (*head, replace(operation, fault=None), *tail))
            if operation.kind == "recover":
                yield with_row(number, (*head, replace(sent[operation.key], fault=None), *tail))
            if len(operation.legs) > 2:
                for drop in range(len(operation.legs) - 1, 0, -1):
                    yield _without_leg(scenario, operation, drop)
    if scenario.before and len(scenario.clients) == 1:
        yield replace(scenario, before=(), clients=((*scenario.before, *scenario.clients[0]),))
    yield replace(scenario, seed=0)


def _without_leg(scenario: Scenario, like: Operation, drop: int) -> Scenario:
    first, gone = like.legs[0], like.legs[drop]
    rest = first.amount + (gone.amount if gone.side == first.side else -gone.amount)
    legs = (replace(first, amount=rest), *like.legs[1:drop], *like.legs[drop + 1 :])

    def changed(operation: Operation) -> Operation:
        if operation.legs != like.legs or rest <= 0:
            return operation
        fault = operation.fault
        if fault is not None and fault.kind in LEG_FAULTS:
            fault = replace(fault, at=min(fault.at, len(legs)))
        return replace(_with_legs(operation, legs), fault=fault)

    return _mapped(scenario, changed)


def fewer_accounts(scenario: Scenario) -> Iterator[Scenario]:
    used = {leg.account for op in scenario.operations() for leg in op.legs}
    used |= {op.name for op in scenario.operations() if op.kind == "read"}
    used |= {v for op in scenario.operations() for v in _leaves(op) if isinstance(v, str)}
    spare = [name for name in scenario.baseline if name not in used]
    # An operation of the project's own may use accounts that it does not name.
    own = any(op.kind == "call" for op in scenario.operations())
    for gone in [] if own else [spare, *([name] for name in spare[:8])]:
        yield replace(
            scenario,
            baseline={n: held for n, held in scenario.baseline.items() if n not in gone},
            accounts={n: kind for n, kind in scenario.accounts.items() if n not in gone},
        )
    for change in ({"type": None}, {"currency": None}, {"unlimited": False}):
        kinds = {name: replace(kind, **change) for name, kind in scenario.accounts.items()}
        plainer = replace(scenario, accounts=kinds)
        yield plainer
        if "type" in change and not own:  # the plain type may be normal on the other side
            yield _mapped(plainer, _mirrored)
    names = list(scenario.baseline)
    for second in range(1, len(names) if len(names) <= 5 and not own else 0):
        for first in range(second):
            yield renamed(scenario, {names[second]: names[first]})


def _mirrored(operation: Operation) -> Operation:
    return _with_legs(operation, mirrored(operation.legs)[::-1]) if operation.legs else operation


def _with_legs(operation: Operation, legs: tuple[Leg, ...]) -> Operation:
    return replace(operation, kind="transfer" if is_transfer(legs) else "post", legs=legs)


def smaller_amounts(scenario: Scenario, unit: Decimal) -> Iterator[Scenario]:
    """`unit` is the minor unit of the scenario's currency."""
    values = sorted({abs(v) for v in _amounts(list(scenario.operations())) if v}, reverse=True)
    if values and values[0] > unit:
        least = _with_amounts(scenario, lambda amount: unit)
        # A rule's minimum balance shows as the lowest baseline.
        for base, times in product((ZERO, min(scenario.baseline.values(), default=ZERO)), range(5)):
            held = {n: base + unit * times * (was != base) for n, was in scenario.baseline.items()}
            yield replace(least, baseline=held)
    for divisor in (10**12, 10**6, 100, 10, 2):
        scaled = _with_amounts(scenario, lambda amount: max(unit, amount / divisor // unit * unit))  # noqa: B023
        held = {name: was / divisor // unit * unit for name, was in scenario.baseline.items()}
        yield replace(scaled, baseline=held)
    for value in values[:4]:
        for lower in _lower(value, unit):
            yield _with_amounts(scenario, lambda amount: lower if amount == value else amount)  # noqa: B023
    for name, was in list(scenario.baseline.items())[:8]:
        for lower in (unit * 0, *values[:2], *_lower(was, unit)):
            yield replace(scenario, baseline={**scenario.baseline, name: lower})


def _lower(value: Decimal, unit: Decimal) -> list[Decimal]:
    steps = (unit, 2 * unit, value / 10 // unit * unit, value / 2 // unit * unit)
    return [lower for lower in dict.fromkeys(steps) if 0 < lower < value]


def _with_amounts(scenario: Scenario, change: Callable[[Decimal], Decimal]) -> Scenario:
    def argument(value: Any) -> Any:
        return change(value) if type(value) is Decimal and value > 0 else value

    def changed(operation: Operation) -> Operation:
        legs = [replace(leg, amount=change(leg.amount)) for leg in operation.legs]
        if legs and (rest := -sum(leg.signed for leg in legs[1:])):  # the first takes up the slack
            legs[0] = Leg(legs[0].account, "debit" if rest > 0 else "credit", abs(Decimal(rest)))
        kwargs = tuple((name, argument(value)) for name, value in operation.kwargs)
        args = tuple(map(argument, operation.args))
        return replace(operation, legs=tuple(legs), args=args, kwargs=kwargs)

    return _mapped(scenario, changed)


def tidied(scenario: Scenario) -> Scenario:
    """The same scenario, without keys that nothing uses and without gaps in numbered names."""
    operations = list(scenario.operations())
    uses = Counter(op.key for op in operations)
    uses.update(ref.key for op in operations for ref in references((op.args, op.kwargs)))
    scenario = _mapped(scenario, lambda op: op if uses[op.key] > 1 else replace(op, key=None))
    plain = {n: kind for n, kind in scenario.accounts.items() if kind != type(kind)()}
    scenario = replace(scenario, accounts=plain)
    ours = all(
        name in NAMES or name.removeprefix("account").isdigit() for name in scenario.baseline
    )
    if not ours or any(op.kind == "call" for op in operations):
        return scenario
    return renamed(scenario, {name: account_name(n) for n, name in enumerate(scenario.baseline)})


def renamed(scenario: Scenario, names: dict[str, str]) -> Scenario:
    def changed(operation: Operation) -> Operation:
        legs = tuple(replace(x, account=names.get(x.account, x.account)) for x in operation.legs)
        name = (
            names.get(operation.name, operation.name)
            if operation.kind == "read"
            else operation.name
        )
        return replace(operation, legs=legs, name=name)

    baseline: dict[str, Decimal] = {}
    for name, held in scenario.baseline.items():
        baseline[names.get(name, name)] = max(held, baseline.get(names.get(name, name), held))
    accounts = {names.get(name, name): kind for name, kind in scenario.accounts.items()}
    return replace(_mapped(scenario, changed), baseline=baseline, accounts=accounts)


def _mapped(scenario: Scenario, change: Callable[[Operation], Operation]) -> Scenario:
    clients = tuple(tuple(map(change, client)) for client in scenario.clients)
    return replace(scenario, clients=clients, before=tuple(map(change, scenario.before)))


def _leaves(operation: Operation) -> list[Any]:
    return [*operation.args, *(value for _, value in operation.kwargs)]


def _amounts(operations: list[Operation]) -> list[Decimal]:
    given = [value for op in operations for value in _leaves(op) if type(value) is Decimal]
    return [leg.amount for op in operations for leg in op.legs] + given
