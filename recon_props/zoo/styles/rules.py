"""The rules of double entry, as functions that keep no state."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal

from recon_props import Account, Entry, Leg, Rejected, Transaction

Accounts = Mapping[str, Account]
Amounts = Mapping[str, Decimal]


def payment(key: str, source: str, destination: str, amount: Decimal) -> Transaction:
    return Transaction(key, [Leg(source, "debit", amount), Leg(destination, "credit", amount)])


def mirror(entry: Entry) -> Transaction:
    """The reversal of `entry`. Its key follows from the original's, so it commits only once."""
    return Transaction(
        f"{entry.key}/reversal",
        [
            Leg(leg.account, "credit" if leg.side == "debit" else "debit", leg.amount)
            for leg in entry.legs
        ],
    )


def require_known(accounts: Accounts, legs: Iterable[Leg]) -> None:
    if any(leg.account not in accounts for leg in legs):
        raise Rejected("no such account")


def require_valid(accounts: Accounts, legs: Sequence[Leg]) -> None:
    require_known(accounts, legs)
    if not legs or any(
        sum(leg.signed for leg in legs if accounts[leg.account].currency == currency)
        for currency in dict.fromkeys(accounts[leg.account].currency for leg in legs)
    ):
        raise Rejected("debits and credits differ")


def effect(account: Account, leg: Leg) -> Decimal:
    return leg.amount if leg.side == account.normal_side else -leg.amount


def balances_after(
    accounts: Accounts, balances: Amounts, legs: Sequence[Leg]
) -> dict[str, Decimal]:
    """The new balance of each account that `legs` touch."""
    after = {leg.account: balances[leg.account] for leg in legs}
    for leg in legs:
        after[leg.account] += effect(accounts[leg.account], leg)
    return after


def require_funds(accounts: Accounts, after: Amounts) -> None:
    if any((floor := accounts[name].floor) is not None and after[name] < floor for name in after):
        raise Rejected("insufficient funds")


def settle(accounts: Accounts, balances: Amounts, legs: Sequence[Leg]) -> dict[str, Decimal]:
    """The new balances, if the posting may be made."""
    require_valid(accounts, legs)
    after = balances_after(accounts, balances, legs)
    require_funds(accounts, after)
    return after
