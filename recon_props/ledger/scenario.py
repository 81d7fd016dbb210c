"""A scenario is plain data: balances, what each client does and, perhaps, who takes each step."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from typing import Any, Literal

from recon_props.engine.faults import SITE_FAULTS
from recon_props.errors import CannotRun
from recon_props.ledger.contract import MAX_CLIENTS, Leg

LOST_REQUEST, LOST_REPLY, DUPLICATE = "lost-request", "lost-reply", "duplicate"
GHOST, LOST_LEG = "ghost", "lost-leg"
MESSAGE_FAULTS = (LOST_REQUEST, LOST_REPLY, DUPLICATE)
LEG_FAULTS = (GHOST, LOST_LEG)
FAULTS = (*MESSAGE_FAULTS, *LEG_FAULTS, *SITE_FAULTS)


Amount = Decimal | str | int
Kind = Literal["transfer", "post", "reverse", "recover", "read", "call"]


@dataclass(frozen=True, slots=True)
class Fault:
    kind: str
    #: Which leg, or which of the operation's places for this kind of fault, counting from 1.
    at: int = 1


@dataclass(frozen=True, slots=True)
class ResultOf:
    """Stands, in a later operation, for what the operation with this key returned."""

    key: str


@dataclass(frozen=True, slots=True)
class Operation:
    kind: Kind
    legs: tuple[Leg, ...] = ()
    key: str | None = None
    fault: Fault | None = None
    #: The account of a `read`, or the adapter's method of a `call`.
    name: str = ""
    args: tuple[Any, ...] = ()
    kwargs: tuple[tuple[str, Any], ...] = ()

    def __str__(self) -> str:
        if self.kind == "transfer":
            source, destination = self.legs
            text = f"transfer {source.amount:f} from {source.account} to {destination.account}"
        elif self.kind == "post":
            text = "post " + ", ".join(f"{x.side} {x.account} {x.amount:f}" for x in self.legs)
        elif self.kind == "call":
            given = [*map(_shown, self.args), *(f"{k}={_shown(v)}" for k, v in self.kwargs)]
            text = f"{self.name}({', '.join(given)})"
        else:
            return f"{self.kind} {self.name or self.key}"
        return f"{text} as {self.key}" if self.key else text


def _shown(value: object) -> str:
    if isinstance(value, ResultOf):
        return f"result of {value.key}"
    return f"{value:f}" if isinstance(value, Decimal) else repr(value)


@dataclass(frozen=True, slots=True)
class OpenedAs:
    """How an account differs from the ledger's plainest kind."""

    type: str | None = None
    currency: str | None = None
    unlimited: bool = False


@dataclass(frozen=True, slots=True)
class Turn:
    #: A client, from 1; or, from -1 down, a thread or task that the ledger started.
    actor: int
    #: `None` is until it ends or must wait.
    steps: int | None = None


@dataclass(frozen=True, init=False)
class Scenario:
    """`before` runs alone after funding; then the `clients` race, each doing its operations.

    `seed` decides what the ledger gets from `random`, `uuid` and `id`.
    """

    baseline: dict[str, Decimal]
    clients: tuple[tuple[Operation, ...], ...]
    schedule: tuple[Turn, ...] = ()
    accounts: dict[str, OpenedAs] = field(default_factory=dict)
    before: tuple[Operation, ...] = ()
    seed: int = 0

    def __init__(
        self,
        baseline: Mapping[str, Amount],
        clients: Sequence[Sequence[Operation]],
        schedule: Sequence[Turn] | None = (),
        accounts: Mapping[str, OpenedAs] | None = None,
        before: Sequence[Operation] = (),
        seed: int = 0,
    ) -> None:
        if len(clients) > MAX_CLIENTS:
            raise CannotRun(
                f"A scenario has {len(clients):,} clients; the limit is {MAX_CLIENTS:,}."
            )
        vars(self).update(
            baseline={name: money(value) for name, value in baseline.items()},
            clients=tuple(_all(Operation, client, "each client") for client in clients),
            schedule=_all(Turn, schedule or (), "schedule"),
            accounts=dict(accounts or {}),
            before=_all(Operation, before, "before"),
            seed=seed,
        )

    def operations(self) -> Iterator[Operation]:
        yield from self.before
        for client in self.clients:
            yield from client


def _all(kind: type, items: Any, what: str) -> tuple[Any, ...]:
    if not isinstance(items, list | tuple) or not all(isinstance(item, kind) for item in items):
        example = "[turn(1, steps=3), turn(2)]" if kind is Turn else '[transfer("a", "b", "1.00")]'
        raise CannotRun(f"Scenario: {what} is a list such as {example}, not {items!r}.")
    return tuple(items)


def money(value: Amount) -> Decimal:
    try:
        if isinstance(value, Decimal | str | int) and (amount := Decimal(value)).is_finite():
            return amount
    except InvalidOperation:
        pass
    raise CannotRun(f'{value!r} is not an exact amount. Give a Decimal, or text such as "0.10".')


def _positive(value: Amount) -> Decimal:
    if (amount := money(value)) <= 0:
        raise CannotRun(f"The amount of a leg must be above zero, not {value!r}.")
    return amount


def fault(kind: str, at: int | None = None) -> Fault:
    """`at` is the leg (by default the second), or the place in the operation, that it strikes."""
    if kind not in FAULTS:
        raise CannotRun(f"{kind!r} is no fault. The faults are {', '.join(FAULTS)}.")
    if at is not None and at < 1:
        raise CannotRun(f"fault({kind!r}, at={at}): legs and places count from 1.")
    return Fault(kind, at or (2 if kind in LEG_FAULTS else 1))


def as_fault(given: Fault | str | None) -> Fault | None:
    return fault(given) if isinstance(given, str) else given


def debit(account: str, amount: Amount) -> Leg:
    return Leg(account, "debit", _positive(amount))


def credit(account: str, amount: Amount) -> Leg:
    return Leg(account, "credit", _positive(amount))


def transfer(
    source: str,
    destination: str,
    amount: Amount,
    key: str | None = None,
    fault: Fault | str | None = None,
) -> Operation:
    """Debit `source` and credit `destination`. A second operation with the same key is a retry."""
    legs = debit(source, amount), credit(destination, amount)
    return Operation("transfer", legs, key, as_fault(fault))


def post(*legs: Leg, key: str | None = None, fault: Fault | str | None = None) -> Operation:
    return Operation("post", _all(Leg, legs, "a posting's legs"), key, as_fault(fault))


def reverse(key: str | ResultOf, fault: Fault | str | None = None) -> Operation:
    """Reverse the posting with this key, if it has been acknowledged."""
    return Operation("reverse", key=getattr(key, "key", str(key)), fault=as_fault(fault))


def recover(key: str | ResultOf) -> Operation:
    """Ask `lookup` whether the posting committed; if not, or with no `lookup`, send it again."""
    return Operation("recover", key=getattr(key, "key", str(key)))


def read(account: str) -> Operation:
    return Operation("read", name=account)


def call(
    method: str,
    /,
    *args: Any,
    named: str | None = None,
    fault: Fault | str | None = None,
    **kwargs: Any,
) -> Operation:
    """Call a method of the adapter's own. Later operations get its result by `result_of(named)`."""
    return Operation("call", (), named, as_fault(fault), method, args, tuple(kwargs.items()))


def result_of(name: str) -> ResultOf:
    return ResultOf(name)


def opened_as(
    type: str | None = None, currency: str | None = None, unlimited: bool = False
) -> OpenedAs:
    return OpenedAs(type, currency, unlimited)


def turn(who: int | str, steps: int | None = None) -> Turn:
    """Client `who`, or the ledger's own `"thread 1"`, takes `steps`, or runs until it must stop."""
    own = re.fullmatch(r"(?:thread|task) ([1-9]\d*)", who) if isinstance(who, str) else None
    if not (own or (isinstance(who, int) and who > 0)) or (steps is not None and steps < 1):
        raise CannotRun(f'turn({who!r}, {steps!r}): write turn(1, steps=3) or turn("thread 1").')
    return Turn(-int(own[1]) if own else int(who), steps)
