"""A small wallet with no lock, for tests to wrap in each style that they try."""

from decimal import Decimal

from recon_props import Rejected, Scenario, explore, transfer

DOUBLE_SPEND = Scenario(
    {"alice": "100", "bob": "0"},
    [[transfer("alice", "bob", "80")], [transfer("alice", "bob", "80")]],
)
SWAP = Scenario(
    {"alice": "100", "bob": "100"},
    [[transfer("alice", "bob", "10")], [transfer("bob", "alice", "10")]],
)


class Bare:
    def __init__(self):
        self.balances, self.floors, self.paid = {}, {}, set()

    def open_account(self, account):
        self.balances[account.id] = Decimal(0)
        self.floors[account.id] = account.floor

    def balance(self, account_id):
        return self.balances[account_id]

    def require(self, source, destination, amount):
        if not {source, destination} <= self.balances.keys():
            raise Rejected("no such account")
        if self.floors[source] is not None and self.balances[source] < amount:
            raise Rejected("too little")

    def transfer(self, key, source, destination, amount):
        if key not in self.paid:
            self.require(source, destination, amount)
            self.balances[source] -= amount
            self.balances[destination] += amount
            self.paid.add(key)


def broken(ledger, scenario=DOUBLE_SPEND, schedules=150, **options):
    """The ids of the checks that fail."""
    return [v.check for v in explore(ledger, scenario, schedules, **options).violations]
