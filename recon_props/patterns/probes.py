"""What every sweep tries first, with one client: each account type, currency, floor and bound."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from decimal import Decimal

from recon_strategies.money import BEYOND_FLOATS

from recon_props.ledger.bounds import Bound
from recon_props.ledger.scenario import OpenedAs, Scenario, post, transfer
from recon_props.ledger.workload import Cast, Workload, account_name


def probes(workload: Workload) -> Iterator[Scenario]:
    for number in range(len(workload.types)):
        yield _sides(workload, workload.cast(number))
    for number in range(len(workload.currencies)):
        yield from _precision(workload.cast(0, number))
    for number in range(len(workload.types)):
        yield from _floor(workload.cast(number))
    if workload.abilities.has("post") and len(workload.currencies) > 1:
        yield _two_currencies(workload.cast(0, 0), workload.cast(0, 1))
    for bound in workload.bounds:
        kinds = range(len(workload.types)), range(len(workload.currencies))
        casts = (workload.cast(type, currency) for type in kinds[0] for currency in kinds[1])
        if cast := next((cast for cast in casts if bound in cast.bounds), None):
            yield from _both_sides(cast, bound)
    if workload.tries_rules:
        yield from _ladder(workload.cast())


def _sides(workload: Workload, cast: Cast) -> Scenario:
    """With no floor, a flipped sign cannot hide behind a refusal."""
    plain = workload.cast()
    back_and_forth = [
        transfer("bob", "alice", cast.part(7)),
        transfer("alice", "bob", cast.part(2)),
    ]
    return Scenario(
        {"alice": cast.holding(cast.part(0)), "bob": plain.holding(cast.part(0))},
        [back_and_forth],
        accounts={"alice": replace(cast.kind, unlimited=True), "bob": OpenedAs(unlimited=True)},
    )


def _precision(cast: Cast) -> Iterator[Scenario]:
    unit = cast.unit
    for amounts in (
        [cast.part(12) + unit * 7, unit],
        [unit * 10, unit * 20],
        [unit * 29, unit * 57, unit * 115],  # times 100, each of these floats falls just short
        [unit * BEYOND_FLOATS, unit],
    ):
        payments = [cast.move("alice", "bob", amount) for amount in amounts]
        yield cast.scenario({"alice": sum(amounts, unit * 0), "bob": 0}, [payments])


def _two_currencies(one: Cast, other: Cast) -> Scenario:
    """Equal numbers do not balance if their currencies differ."""
    amount = max(one.unit, other.unit)
    held = {"alice": one.holding(amount), "bob": other.holding(amount)}
    legs = one.move("alice", "bob", amount).legs
    return Scenario(held, [[post(*legs)]], accounts={"bob": other.kind})


def _floor(cast: Cast) -> Iterator[Scenario]:
    """Everything down to the floor may be spent, and not one minor unit more."""
    spendable = cast.part(100) + cast.least - (cast.account.floor or 0)
    for amounts in ([spendable, cast.unit], [spendable + cast.unit, cast.unit]):
        payments = [cast.move("alice", "bob", amount) for amount in amounts]
        yield cast.scenario({"alice": 100, "bob": 0}, [payments])


def _both_sides(cast: Cast, bound: Bound) -> Iterator[Scenario]:
    unit, some = cast.unit, cast.part(50)

    def paying(
        amount: Decimal, *, alice: Decimal, bob: Decimal | int = 0, times: int = 1
    ) -> Scenario:
        payment = [cast.move("alice", "bob", amount)]
        return cast.scenario({"alice": alice, "bob": bob}, [payment] * times)

    if bound.subject == "legs":
        for legs in {
            int(limit) + step for limit in _limits(bound, Decimal(1)) for step in (-1, 0, 1)
        }:
            if 2 <= legs <= 200 and (cast.can_post or legs == 2):
                shares = [(account_name(n), cast.part(10)) for n in range(1, legs)]
                held = {"alice": cast.part(10) * legs, **{name: 0 for name, _ in shares}}
                yield cast.scenario(held, [[cast.pay("alice", shares)]])  # type: ignore[arg-type]
    elif bound.subject == "places":
        yield paying(some + unit, alice=cast.part(100))
    elif bound.subject == "amount":
        for amount in (limit + step for limit in _limits(bound, unit) for step in (-unit, 0, unit)):
            if amount > 0:
                yield paying(amount, alice=max(cast.part(100), amount * 2))
    else:
        if bound.lower is not None:
            below = some + cast.least - (bound.lowest(unit) or 0)
            yield from (paying(amount, alice=some) for amount in (below, below + unit))
            yield paying(unit, alice=unit, times=2)
        if (top := bound.highest(unit)) is not None:
            nearly = top - cast.least - some
            yield from (paying(a, alice=cast.part(100), bob=nearly) for a in (some, some + unit))
            yield paying(some, alice=cast.part(100), bob=nearly, times=2)


def _limits(bound: Bound, unit: Decimal) -> list[Decimal]:
    return [limit for limit in (bound.lowest(unit), bound.highest(unit)) if limit is not None]


def _ladder(cast: Cast) -> Iterator[Scenario]:
    """For rules whose limits we cannot read: amounts of each size, and postings of many legs."""
    for power in range(6):
        amount = Decimal(10) ** power + cast.unit
        yield cast.scenario({"alice": amount, "bob": 0}, [[cast.move("alice", "bob", amount)]])
        both = {"alice": amount, "bob": amount * 9}
        yield cast.scenario(both, [[cast.move("alice", "bob", amount)]])
    for legs in (3, 4, 6, 11) if cast.can_post else ():
        shares = [(account_name(n), cast.part(5)) for n in range(1, legs)]
        yield cast.scenario(
            {"alice": 100, **{n: 0 for n, _ in shares}}, [[cast.pay("alice", shares)]]
        )
