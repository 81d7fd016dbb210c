"""Hypothesis strategies for a project's own machines and tests."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal

from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument
from recon_strategies import amounts, currencies, places_of, splits

from recon_props.ledger.contract import Account, Leg, Transaction
from recon_props.ledger.scenario import OpenedAs, Scenario, transfer
from recon_props.ledger.script import account_for
from recon_props.ledger.spec import LedgerSpec
from recon_props.ledger.workload import NAMES

__all__ = ["accounts", "amounts", "currencies", "scenarios", "splits", "transactions"]


def accounts(spec: LedgerSpec | None = None) -> st.SearchStrategy[Account]:
    """Accounts of each type and currency that `spec` has, with the floors that it gives them."""
    spec = spec or LedgerSpec()
    kinds = st.builds(
        OpenedAs, st.sampled_from(list(spec.account_types)), st.sampled_from(list(spec.currencies))
    )
    return st.builds(account_for, st.just(spec), st.sampled_from(NAMES), kinds)


@st.composite
def transactions(
    draw: st.DrawFn,
    accounts: Sequence[str] = NAMES[:4],
    currency: str = "USD",
    max_value: Decimal | int | str = 100,
    max_legs: int = 4,
    places: int | None = None,
) -> Transaction:
    """Balanced transactions, each leg on another of `accounts`."""
    if len(set(accounts)) < 2 or max_legs < 2:
        raise InvalidArgument("A transaction needs two accounts and two legs at the least.")
    names = draw(st.permutations(list(dict.fromkeys(accounts))))
    total = draw(amounts(currency, max_value=max_value, places=places))
    coins = int(total.scaleb(places_of(currency) if places is None else places))
    debits = draw(st.integers(1, min(len(names) - 1, max_legs - 1, coins)))
    credits = draw(st.integers(1, min(len(names) - debits, max_legs - debits, coins)))
    shares = [draw(splits(total, parts, currency, places)) for parts in (debits, credits)]
    legs = [Leg(names.pop(), "debit", amount) for amount in shares[0]]
    legs += [Leg(names.pop(), "credit", amount) for amount in shares[1]]
    return Transaction(f"tx-{draw(st.integers(0, 2**64)):x}", legs)


@st.composite
def scenarios(
    draw: st.DrawFn, spec: LedgerSpec | None = None, max_clients: int = 3, max_operations: int = 2
) -> Scenario:
    """Clients that transfer money among a few accounts, in the first currency of `spec`."""
    currency, places = next(iter((spec or LedgerSpec()).currencies.items()))
    names = NAMES[: draw(st.integers(2, 4))]
    money = amounts(currency, max_value=100, places=places)
    transfers = st.builds(
        lambda order, amount: transfer(order[0], order[1], amount), st.permutations(names), money
    )
    client = st.lists(transfers, min_size=1, max_size=max_operations)
    baseline = {name: draw(amounts(currency, 0, 100, places)) for name in names}
    return Scenario(baseline, draw(st.lists(client, min_size=1, max_size=max_clients)))
