from hypothesis.stateful import Bundle, rule
from wallet import Wallet

from recon_props import LedgerMachine, Mismatch, check, strategies

amounts = strategies.amounts("USD", max_value=100)


@check("CAPTURED-ONCE")
def captured_once(view):
    captures = view.ledger.captures()
    for hold in captures:
        if (times := captures.count(hold)) > 1:
            yield Mismatch(f"hold {hold} is captured once", f"it was captured {times} times")


class Holds(LedgerMachine):
    ledger = Wallet
    baseline = {"alice": "100.00", "shop": "0.00"}
    holds = Bundle("holds")

    @rule(target=holds, amount=amounts)
    def hold(self, amount):
        return self.start("hold", "alice", amount)

    @rule(hold=holds)
    def capture(self, hold):
        self.start("capture", hold, "shop")

    @rule(amount=amounts)
    def spend(self, amount):
        self.start("transfer", "alice", "shop", amount)


TestHolds = Holds.TestCase
