"""What is measured: a ledger, a scenario, and the balances in which every schedule must end."""

from dataclasses import dataclass, replace
from importlib import import_module

from recon_props import Scenario, read, reverse, transfer
from tests.benchmarks.peers import sqlite_wallets, wallets

WALLETS = {
    "threads": wallets.ThreadWallet,
    "tasks": wallets.TaskWallet,
    "sqlite": sqlite_wallets.SqliteWallet,
}
CLIENTS = (2, 5, 50)


@dataclass(frozen=True)
class Case:
    scenario: Scenario
    end: dict
    kind: str = "threads"
    ledger: type | None = None
    #: Only a bug has these two.
    twin: type | None = None
    check: str | None = None


def ring(clients):
    names = [f"a{number:02}" for number in range(clients)]
    pairs = zip(names, names[1:] + names[:1], strict=True)
    baseline = dict.fromkeys(names, 100)
    return Case(Scenario(baseline, [[transfer(*pair, 50)] for pair in pairs]), baseline)


def two_accounts(clients):
    scenario = Scenario({"alice": 100, "bob": 0}, [[transfer("alice", "bob", 1)]] * clients)
    return Case(scenario, {"alice": 100 - clients, "bob": clients})


def _alice_and_bob(alice_ends, *clients, before=()):
    scenario = Scenario({"alice": 100, "bob": 0}, [[one] for one in clients], before=before)
    return Case(scenario, {"alice": alice_ends, "bob": 100 - alice_ends})


def _zoo(kind, name, case):
    pair = import_module(f"recon_props.zoo.{kind}.{name}").PAIR
    return replace(case, kind=kind, ledger=pair.buggy, twin=pair.twin, check=pair.check)


_PAY, _TOO_MUCH = transfer("alice", "bob", 80), transfer("alice", "bob", 200)
_KEYED = transfer("alice", "bob", 30, key="k")
_TWO_DEBITS = _alice_and_bob(20, _PAY, _PAY)
# Bob keeps enough that a second refund is not hidden by a refusal.
_TWO_REFUNDS = _alice_and_bob(
    70, reverse("k"), reverse("k"), before=[_KEYED, transfer("alice", "bob", 30)]
)

RATES = {
    f"{kind}/{shape.__name__}/{clients}": replace(shape(clients), kind=kind, ledger=ledger)
    for kind, ledger in WALLETS.items()
    for shape in (two_accounts, ring)
    for clients in CLIENTS
}

BUGS = {
    f"{kind}/{name}/{len(case.scenario.clients)}": _zoo(kind, name, case)
    for kind, name, case in [
        ("threads", "checked_before_queueing", _TWO_DEBITS),
        ("threads", "double_spend", _TWO_DEBITS),
        ("threads", "ignored_swap", ring(2)),
        ("threads", "key_outside_lock", _alice_and_bob(70, _KEYED, _KEYED)),
        ("threads", "leaked_lock", _alice_and_bob(20, _TOO_MUCH, _PAY)),
        ("threads", "lost_credit", two_accounts(2)),
        ("threads", "lost_wakeup", ring(2)),
        ("threads", "racing_refunds", _TWO_REFUNDS),
        ("threads", "refused_when_busy", ring(2)),
        ("threads", "ring_deadlock", ring(2)),
        ("threads", "ring_deadlock", ring(50)),
        ("threads", "stale_cache", _alice_and_bob(20, read("alice"), _PAY)),
        ("threads", "unanswered_refusal", _alice_and_bob(20, _TOO_MUCH, _PAY)),
        ("threads", "write_skew", _TWO_DEBITS),
        ("tasks", "async_ring", ring(2)),
        ("tasks", "async_ring", ring(50)),
        ("tasks", "check_await_debit", _TWO_DEBITS),
    ]
}
BUGS["sqlite/checks_before_begin/2"] = replace(
    _TWO_DEBITS,
    kind="sqlite",
    ledger=sqlite_wallets.ChecksBeforeBegin,
    twin=sqlite_wallets.SqliteWallet,
    check="LEDGER-NON-NEGATIVE-BALANCE",
)
