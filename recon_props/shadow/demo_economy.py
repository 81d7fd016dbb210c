"""A small game economy with a single-entry money log, and the faults that the demo plants in it."""

from collections import defaultdict
from decimal import Decimal
from itertools import count
from typing import Any

from recon_props.shadow.ledger import ShadowLedger

RATES = {"USD": Decimal(1), "JPY": Decimal(150)}
SETTINGS: dict[str, Any] = {
    "tolerance": "0.01",
    "reasons": {
        "wage": "wages",
        "upkeep": "upkeep",
        "interest": "interest",
        "interest_paid": "interest",
    },
    "closed_reasons": ["interest"],
    "one_sided": [],
    "columns": {},
}
ADA, BO = "character:ada", "character:bo"
SHOP, MILL, BANK = "corporation:shop", "corporation:mill", "bank:central"


class Economy:
    def __init__(self, shadow: ShadowLedger) -> None:
        self.emit = shadow.emit_tx
        self.turn = 0
        self.balances: dict[str, Decimal] = defaultdict(Decimal)
        self.balances |= {f"{party}:USD": Decimal(5000) for party in (ADA, BO, SHOP, MILL, BANK)}
        self._ids = count(1)

    def move(
        self, row_type: str, party: str, amount: int, other: str = "", currency: str = "USD"
    ) -> dict[str, Any]:
        """Changes a balance, and gives the row that says so."""
        self.balances[f"{party}:{currency}"] += amount
        kind, _, ref = party.partition(":")
        other_kind, _, other_ref = other.partition(":")
        return {
            "id": f"tx-{next(self._ids)}",
            "turn": self.turn,
            "type": row_type,
            "subjectType": kind,
            "subjectId": ref,
            "amount": amount,
            "currencyCode": currency,
            "anchorAmount": amount / RATES[currency],
            "counterpartyType": other_kind,
            "counterpartyId": other_ref,
        }

    def ordinary_day(self) -> None:
        for character in (ADA, BO):
            self.emit(self.move("wage", character, 120))
            self.emit(self.move("purchase", character, -45, SHOP))
            self.emit(self.move("sale", SHOP, 45, character))
        self.emit(self.move("upkeep", SHOP, -30))
        self.emit(self.move("interest_paid", BANK, -5))
        self.emit(self.move("interest", ADA, 5))
        self.emit(self.move("exchange", BO, -10, BO))
        self.emit(self.move("exchange", BO, 1500, BO, "JPY"))

    def wrong_currency(self) -> None:
        """A wage worth 120 dollars is stored as its 18,000 yen, but in dollars."""
        self.emit(self.move("wage", ADA, 18_000) | {"anchorAmount": 120})

    def missing_counterparty(self) -> None:
        """15.3 trillion arrives from a corporation that does not exist."""
        self.emit(self.move("dividend", BO, 15_300_000_000_000, "corporation:ghost"))

    def unfunded_interest(self) -> None:
        """Interest is credited, and nobody pays it."""
        self.emit(self.move("interest", BO, 75))

    def dropped_debit(self) -> None:
        """A debit is logged, and its write to the balance is lost."""
        self.emit(self.move("upkeep", SHOP, -400))
        self.balances[f"{SHOP}:USD"] += 400

    def doubled_debit(self) -> None:
        """A debit is logged once and applied twice."""
        self.emit(self.move("upkeep", ADA, -60))
        self.balances[f"{ADA}:USD"] -= 60

    def large_debit(self) -> None:
        """A corporation pays 900 of upkeep, correctly."""
        self.emit(self.move("upkeep", MILL, -900))

    def reverted_debit(self) -> None:
        """A stale write puts those 900 back, a turn later."""
        self.balances[f"{MILL}:USD"] += 900

    def inflated_transfer(self) -> None:
        """100 is sent, and 230,000 is received."""
        self.emit(self.move("wire_out", ADA, -100, BO))
        self.emit(self.move("wire_in", BO, 230_000, ADA))
