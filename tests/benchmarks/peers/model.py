"""A case as a peer's user would write it: set up, one call a client, and a check at the end."""

from functools import partial
from itertools import count
from math import inf
from time import process_time

from recon_props import Account, Rejected, Transaction, transfer


class OutOfTime(Exception):
    """Ends a search between two schedules, by CPU time, which no peer's own limit counts."""


class Model:
    """Peers trace this code too, so all that can be is worked out before the first schedule."""

    def __init__(self, case, seconds=inf):
        self.case, self.baseline = case, case.scenario.baseline
        self.deadline = process_time() + seconds
        self.keys = (f"key-{number}" for number in count())
        funding = [transfer("funder", *item) for item in self.baseline.items() if item[1]]
        self.accounts = [Account("funder", floor=None), *map(Account, self.baseline)]
        self.before = [self.call(one) for one in (*funding, *case.scenario.before)]
        self.calls = [self.call(one) for (one,) in case.scenario.clients]
        self.clients = [partial(client, *call) for call in self.calls]
        self.loads = hasattr(case.ledger, "load")

    def call(self, operation):
        ledger, key = self.case.ledger, operation.key or next(self.keys)
        if operation.kind == "read":
            return ledger.balance, (operation.name,)
        if operation.kind == "reverse":
            return ledger.reverse, (key,)
        if hasattr(ledger, "post"):
            return ledger.post, (Transaction(key, operation.legs),)
        source, destination = operation.legs
        return ledger.transfer, (key, source.account, destination.account, source.amount)

    def new_ledger(self):
        if process_time() > self.deadline:
            raise OutOfTime
        ledger = self.case.ledger()
        if self.loads:
            ledger.load(self.baseline)
        return ledger

    def set_up(self):
        ledger = self.new_ledger()
        if not self.loads:
            for account in self.accounts:
                ledger.open_account(account)
            for method, args in self.before:
                method(ledger, *args)
        return ledger

    def ends_well(self, ledger):
        end = {name: ledger.balance(name) for name in self.baseline}
        if hasattr(ledger, "close"):
            ledger.close()
        return end == self.case.end

    async def set_up_async(self):
        ledger = self.new_ledger()
        if not self.loads:
            for account in self.accounts:
                await ledger.open_account(account)
            for method, args in self.before:
                await method(ledger, *args)
        return ledger

    async def ends_well_async(self, ledger):
        return {name: await ledger.balance(name) for name in self.baseline} == self.case.end


def client(method, args, ledger):
    try:  # noqa: SIM105 (a peer would trace the context manager)
        method(ledger, *args)
    except Rejected:
        pass


async def async_client(method, args, ledger):
    try:  # noqa: SIM105
        await method(ledger, *args)
    except Rejected:
        pass
