"""What the observer saw between two steps."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from recon_props.ledger.contract import Account, Entry, Side
from recon_props.ledger.history import History
from recon_props.ledger.journal import Journal


class Unseen(BaseException):
    """A check needs something that this view lacks, so it is skipped here."""


@dataclass(frozen=True, slots=True)
class AccountState:
    id: str
    type: str
    currency: str
    normal_side: Side
    floor: Decimal | None
    balance: Decimal


@dataclass(slots=True)
class View:
    """A project's checks use `accounts`, `entries`, `balance`, `ledger` and `at_rest`.

    Those leave out the funder, and any account opened like it with no floor. The canonical
    checks use the other fields, which do not.
    """

    #: The adapter, for whatever else a check wants to ask it.
    ledger: Any
    #: Has every operation ended?
    at_rest: bool
    history: History
    #: Each of the script's balances as the ledger gave it, and as a Decimal; `None` if hidden.
    given: Sequence[Any]
    amounts: Sequence[Any]
    #: Could every balance be read?
    whole: bool
    journal: Journal | None
    #: May a thread of the ledger's own still be applying what was acknowledged?
    lagging: bool = False
    #: The indexes of the balances that are not the very objects that the last view had.
    changed: Sequence[int] = ()

    @property
    def accounts(self) -> list[AccountState]:
        if not self.whole:
            raise Unseen
        return [
            AccountState(a.id, a.type, a.currency, a.normal_side, a.floor, balance)
            for a, balance in self.balances()
        ]

    @property
    def entries(self) -> list[Entry]:
        if self.journal is None:
            raise Unseen
        funders = self.history.script.funders
        return [e for e in self.journal.entries if not any(x.account in funders for x in e.legs)]

    def balances(self) -> Iterator[tuple[Account, Decimal]]:
        """Each of the scenario's accounts that could be read, with its balance."""
        script = self.history.script
        for index in script.ruled:
            if self.amounts[index] is not None:
                yield script.accounts[index], self.amounts[index]

    def balance(self, account_id: str) -> Decimal:
        index = self.history.script.index.get(account_id)
        amount: Decimal | None = None if index is None else self.amounts[index]
        if amount is None:
            raise Unseen
        return amount
