import asyncio
from decimal import Decimal

import pytest
from hypothesis import settings
from hypothesis.stateful import Bundle, initialize, precondition, rule, run_state_machine_as_test

from recon_props import CannotRun, InMemoryLedger, LedgerMachine, Rejected, strategies
from recon_props.patterns.catalog import CANONICAL
from recon_props.patterns.machine import examples
from recon_props.project.pattern_reader import CANONICAL_PATTERNS
from recon_props.testing.library import LedgerViolation
from tests.ledgers import Bare
from tests.zoo.harness import alarms, search, subject_of


class Vouchers(Bare):
    async def transfer(self, *args):
        super().transfer(*args)

    async def issue(self, amount):
        return {"amount": amount, "spent": False}

    async def redeem(self, voucher):
        if voucher["spent"] or self.balances["shop"] < voucher["amount"]:
            raise Rejected
        await self.pause()
        voucher["spent"] = True
        self.balances["shop"] -= voucher["amount"]
        self.balances["alice"] += voucher["amount"]

    async def pause(self):
        await asyncio.sleep(0)


class SafeVouchers(Vouchers):
    async def pause(self):
        pass


@settings(max_examples=30, stateful_step_count=5)
class Redeeming(LedgerMachine):
    baseline = {"shop": "10.00", "alice": "0.00"}  # noqa: RUF012
    vouchers = Bundle("vouchers")

    @initialize(target=vouchers, amount=strategies.amounts(max_value=10))
    def issue(self, amount):
        return self.start("issue", amount)

    @precondition(lambda self: len(self.clients) < 4)
    @rule(voucher=vouchers)
    def redeem(self, voucher):
        self.start("redeem", voucher)

    @rule(voucher=vouchers)
    def redeem_twice(self, voucher):
        self.then("redeem", voucher, fault="duplicate")


def run(machine, ledger):
    type("Machine", (machine,), {"ledger": ledger}).TestCase().runTest()


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_result_travels_in_a_bundle_and_the_failure_is_shrunk():
    with pytest.raises(LedgerViolation) as failure:
        run(Redeeming, Vouchers)
    (violation,) = failure.value.violations
    assert (violation.check, violation.actual) == ("LEDGER-NON-NEGATIVE-BALANCE", "shop = -0.01")
    assert [op.name for op in violation.scenario.operations()] == ["issue", "redeem", "redeem"]
    run(Redeeming, SafeVouchers)


def test_a_machine_whose_operation_always_raises_is_no_pass():
    class Mistaken(LedgerMachine):
        baseline = {"alice": "1"}  # noqa: RUF012

        @rule()
        def redeem(self):
            self.start("redeem", {"amont": Decimal(1)})

    with pytest.raises(CannotRun, match=r"Every call of redeem raised.*KeyError"):
        run(Mistaken, SafeVouchers)


def test_a_machine_run_by_hypothesis_alone_is_no_pass():
    with pytest.raises(CannotRun, match="tested nothing"):
        run_state_machine_as_test(Redeeming)


def test_examples_follow_from_their_key_and_keep_to_the_limit_on_clients():
    workload = subject_of(InMemoryLedger, max_concurrency=3).workload
    assert tuple(CANONICAL) == CANONICAL_PATTERNS
    for machine in CANONICAL.values():
        drawn = examples(machine, workload, "a", 30)
        assert drawn == examples(machine, workload, "a", 30) != examples(machine, workload, "b", 30)
        assert len(drawn) == 30 and max(len(scenario.clients) for scenario in drawn) <= 3


def test_a_posting_that_balances_only_across_currencies_is_probed():
    class IgnoresCurrency(InMemoryLedger):
        def open_account(self, account):
            super().open_account(
                type(account)(account.id, account.type, "any", account.normal_side, account.floor)
            )

    assert "LEDGER-DOUBLE-ENTRY" in alarms(IgnoresCurrency, ["DEAD-LEG"])[0]


def test_five_hundred_clients_work():
    subject = subject_of(InMemoryLedger, max_concurrency=500)
    assert search(subject, ["CONCURRENT-DEBITS-SAME-ACCOUNT"])[0] == {}
