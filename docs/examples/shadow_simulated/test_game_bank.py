"""A single-entry application under the simulator, with the shadow's reconciler as a check."""

import tempfile
import threading
from contextlib import nullcontext
from decimal import Decimal
from functools import cache

from recon_props import LedgerSpec, Mismatch, Scenario, check, explore, transfer
from recon_props.shadow import ShadowLedger


class GameBank:
    """Balances, and a log with a row each time one of them moves."""

    spec = LedgerSpec(overdraft=True, idempotent=False)

    def __init__(self):
        self.balances = {}
        self.log = []
        self.lock = threading.Lock()

    def open_account(self, account):
        self.balances[account.id] = Decimal(0)

    def balance(self, account_id):
        with self.lock:
            return self.balances[account_id]

    def transfer(self, key, source, destination, amount):
        with self.lock:
            self.move(source, -amount, destination)
            self.move(destination, amount, source)

    def move(self, player, amount, other):
        self.log.append((player, amount, other))
        self.balances[player] += amount


class UnlockedGameBank(GameBank):
    def __init__(self):
        super().__init__()
        self.lock = nullcontext()


@cache  # most schedules end alike, and a reconciliation takes a tenth of a second
def reconcile(log, balances):
    with tempfile.TemporaryDirectory() as store:
        shadow = ShadowLedger(store, enabled=True)
        shadow.snapshot(0, {})
        shadow.emit_tx_bulk(
            {"id": number, "turn": 1, "type": "transfer", "amount": amount, "currencyCode": "USD"}
            | {"subjectType": "player", "subjectId": player}
            | {"counterpartyType": "player", "counterpartyId": other}
            for number, (player, amount, other) in enumerate(log)
        )
        return shadow.reconcile(1, balances={f"player:{name}:USD": held for name, held in balances})


@check("SHADOW", when=lambda view: view.at_rest)
def log_explains_balances(view):
    bank = view.ledger
    verdict = reconcile(tuple(sorted(bank.log)), tuple(bank.balances.items()))
    if verdict.status != "green":
        accounts = [finding["account"] for finding in verdict.stock_vs_flow["findings"]]
        yield Mismatch("green", f"{verdict.status} for {', '.join(accounts)}")


TWO_PURCHASES = Scenario(
    baseline={"alice": "100.00", "bob": "100.00", "shop": "0.00"},
    clients=[[transfer("alice", "shop", "30.00")], [transfer("bob", "shop", "20.00")]],
)


def test_with_its_lock_the_log_explains_the_balances():
    assert not explore(
        GameBank, TWO_PURCHASES, schedules=200, checks=[log_explains_balances]
    ).violations


def test_without_it_the_shadow_finds_the_lost_credit():
    result = explore(UnlockedGameBank, TWO_PURCHASES, schedules=200, checks=[log_explains_balances])
    assert "red for player:shop:USD" in str(result.violations)
