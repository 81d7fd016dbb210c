"""What a pattern may ask of one ledger: its kinds of account, its amounts and its faults."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from recon_props.errors import CannotRun
from recon_props.ledger.adapter import Abilities
from recon_props.ledger.bounds import Bound
from recon_props.ledger.contract import Account, Leg
from recon_props.ledger.scenario import (
    DUPLICATE,
    GHOST,
    LOST_LEG,
    LOST_REPLY,
    LOST_REQUEST,
    Fault,
    OpenedAs,
    Operation,
    Scenario,
    as_fault,
)
from recon_props.ledger.script import ZERO, account_for, minor_unit, plain_type

NAMES = ("alice", "bob", "carol", "dave", "erin", "frank", "grace", "heidi")


def account_name(number: int) -> str:
    return NAMES[number] if number < len(NAMES) else f"account{number + 1}"


@dataclass(frozen=True)
class Workload:
    abilities: Abilities
    bounds: Sequence[Bound] = ()
    #: For each kind of fault that needs a site, the most that one operation was seen to pass.
    sites: Mapping[str, int] = field(default_factory=dict)
    #: What stands for 100 in a pattern, and what is added to each baseline, to keep local rules.
    hundred: Decimal = Decimal(100)
    lift: Decimal = ZERO
    #: Are there local rules whose limits cannot be read, only tried?
    tries_rules: bool = False
    max_concurrency: int = 50
    ring_size: int | None = None
    #: One example in this many has a crowd of clients.
    crowd_rarity: int = 25

    @cached_property
    def types(self) -> list[str]:
        """The plainest first."""
        spec, posts = self.abilities.spec, self.abilities.has("post")
        usable = [n for n, t in spec.account_types.items() if posts or t.normal_side == "credit"]
        if not usable:
            raise CannotRun(
                "A ledger with transfer needs a credit-normal account type, and its spec has none."
            )
        return sorted(usable, key=lambda name: name != plain_type(spec))

    @cached_property
    def currencies(self) -> list[str]:
        return list(self.abilities.spec.currencies)

    def faults(self, *kinds: str) -> list[str]:
        """Those of `kinds` that can happen to this ledger."""
        possible = {LOST_REQUEST, LOST_REPLY, DUPLICATE, GHOST, *self.sites}
        possible |= {LOST_LEG} if self.abilities.has("post") else set()
        return [kind for kind in kinds if kind in possible]

    def cast(self, type: int = 0, currency: int = 0) -> Cast:
        """Accounts of the `type`-th type in the `currency`-th currency, counting round."""
        key = type % len(self.types), currency % len(self.currencies)
        if key not in self._casts:
            kind = OpenedAs(
                self.types[key[0]] if key[0] else None, self.currencies[key[1]] if key[1] else None
            )
            self._casts[key] = Cast(self, kind)
        return self._casts[key]

    @cached_property
    def _casts(self) -> dict[tuple[int, int], Cast]:
        return {}


class Cast:
    """Accounts of one kind. Patterns speak of their money in hundredths of a full balance."""

    def __init__(self, workload: Workload, kind: OpenedAs) -> None:
        spec = workload.abilities.spec
        self.kind = kind
        self.account: Account = account_for(spec, "", kind)
        self.bounds = [bound for bound in workload.bounds if bound.covers(self.account)]
        self.unit = minor_unit(spec, self.account.currency)
        self.can_post = self.can_split = workload.abilities.has("post")
        #: The least that an account may hold, as far as local rules go; and what 100 stands for.
        self.least, self.hundred = workload.lift, workload.hundred
        for bound in self.bounds:
            low, high = bound.lowest(self.unit), bound.highest(self.unit)
            if bound.subject == "balance" and low is not None:
                self.least = max(self.least, low)
            if bound.subject == "amount" and low is not None:
                self.hundred = max(self.hundred, low * 10)
            if bound.subject == "legs":
                self.can_split &= bound.allows(3)
        for bound in self.bounds:
            high = bound.highest(self.unit)
            if bound.subject == "balance" and high is not None:
                self.hundred = min(self.hundred, (high - self.least) / 3)
            if bound.subject == "amount" and high is not None:
                self.hundred = min(self.hundred, high)

    def part(self, hundredths: int | Decimal) -> Decimal:
        if not hundredths:
            return ZERO * self.unit
        return max(self.unit, (self.hundred * hundredths / 100 // self.unit) * self.unit)

    def holding(self, spendable: Decimal) -> Decimal:
        """The baseline of an account that can spend this much above zero, or above its minimum."""
        return self.least + spendable

    def pay(
        self,
        source: str,
        shares: Sequence[tuple[str, Decimal]],
        key: str | None = None,
        fault: Fault | str | None = None,
    ) -> Operation:
        """Lower `source` by the sum of `shares`, and raise each of those accounts by its own."""
        total = sum((amount for _, amount in shares), ZERO)
        up = self.account.normal_side
        legs = [Leg(source, "debit" if up == "credit" else "credit", total)]
        legs += [Leg(name, up, amount) for name, amount in shares]
        kind = "transfer" if up == "credit" and len(legs) == 2 else "post"
        return Operation(kind, tuple(legs), key, as_fault(fault))  # type: ignore[arg-type]

    def move(
        self,
        source: str,
        destination: str,
        amount: Decimal,
        key: str | None = None,
        fault: Fault | str | None = None,
    ) -> Operation:
        return self.pay(source, [(destination, amount)], key, fault)

    def scenario(
        self,
        baseline: Mapping[str, int | Decimal],
        clients: Sequence[Sequence[Operation]],
        before: Sequence[Operation] = (),
    ) -> Scenario:
        """A whole number in `baseline` is in hundredths; a Decimal is money."""
        balances = {
            name: self.holding(self.part(held) if isinstance(held, int) else held)
            for name, held in baseline.items()
        }
        kinds = {} if self.kind == OpenedAs() else dict.fromkeys(baseline, self.kind)
        return Scenario(balances, clients, accounts=kinds, before=before)
