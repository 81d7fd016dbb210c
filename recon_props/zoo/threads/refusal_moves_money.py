"""A payment takes what there is, finds it too little, and is refused without giving it back."""

from abc import ABC, abstractmethod
from decimal import Decimal

from recon_props import Rejected
from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.minor_units import MinorUnits


class _TakesWhatThereIs(MinorUnits, ABC):
    @abstractmethod
    def refuse(self, source: str, destination: str, taken: int) -> None: ...

    def pay(self, source: str, destination: str, amount: Decimal) -> None:
        self.require_accounts(source, destination)
        places, floor = self.places(source), self.accounts[source].floor
        owed = int(amount.scaleb(places))
        available = owed if floor is None else self.units[source] - int(floor.scaleb(places))
        self.move(source, destination, min(owed, available))
        if available < owed:
            self.refuse(source, destination, available)


class KeepsPartPayment(_TakesWhatThereIs):
    def refuse(self, source: str, destination: str, taken: int) -> None:
        raise Rejected("insufficient funds")  # bug


class ReturnsPartPayment(_TakesWhatThereIs):
    def refuse(self, source: str, destination: str, taken: int) -> None:
        self.move(destination, source, taken)
        raise Rejected("insufficient funds")


PAIR = Pair(
    KeepsPartPayment,
    ReturnsPartPayment,
    check="OUTCOME-EXACTLY-ONCE",
    pattern="CONCURRENT-DEBITS-SAME-ACCOUNT",
    clients=1,
    switches=0,
)
