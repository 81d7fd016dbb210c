"""Over random economies the shadow agrees with the model, misses no fault and invents none."""

import os
import tempfile
from collections import defaultdict
from decimal import Decimal, localcontext

from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from recon_props.shadow import ShadowLedger
from tests.shadow import model
from tests.shadow.builders import SETTINGS, row, statuses

ECONOMIES = int(os.environ.get("SHADOW_ECONOMIES", "12"))
RATES = {"USD": Decimal(1), "JPY": Decimal(160), "GBP": Decimal("0.8")}
MOVES = ("wage", "gift", "tax", "tip", "transfer", "convert", "resend")
FAULTS = ("balance", "unlogged", "unapplied", "inflated", "ghost", "unfunded", "anchor", "same id")

parties = st.sampled_from(["character:1", "character:2", "corporation:1", "fund:o'neil:x"])
codes = st.sampled_from(list(RATES))
cents = st.integers(10, 10_000) | st.integers(10**15, 10**17)
amounts = cents.map(lambda number: Decimal(number).scaleb(-2))
events = st.tuples(parties, parties, codes, codes, amounts, st.booleans())


class Economy(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.shadow = ShadowLedger(self.folder.name, **SETTINGS)
        self.shadow.snapshot(0, {}, RATES)
        self.turn, self.rows, self.opening, self.balances = 1, [], {}, defaultdict(Decimal)

    def teardown(self):
        self.folder.cleanup()

    def log(self, row_type, subject, amount, code, other=None, *, priced=False, **more):
        if priced:
            more["anchorAmount"] = amount / RATES[code]
        made = row(subject, amount, other, type=row_type, turn=self.turn, currency=code, **more)
        self.rows.append(made)
        self.shadow.emit_tx(made)
        self.balances[f"{subject}:{code}"] += amount

    def move(self, kind, one, other, code, second_code, amount, priced):
        if kind in ("wage", "gift"):
            self.log(kind, one, amount if priced else -amount, code, priced=priced)
        elif kind == "tax":
            self.log("tax_paid", one, -amount, code, priced=priced)
            self.log("tax_received", other, amount, code)
        elif kind == "tip":
            self.log("tip", one, -amount, code, other, priced=priced)
            self.balances[f"{other}:{code}"] += amount
        elif kind == "resend":
            self.rows += self.rows[-1:]
            self.shadow.emit_tx_bulk(self.rows[-1:])
        else:
            into = second_code if kind == "convert" else code
            self.log("pay", one, -amount * RATES[code], code, other, priced=priced)
            self.log("receive", other, amount * RATES[into], into, one)

    def plant(self, fault, one, other, code, _, amount, flip):
        amount *= -RATES[code] if flip else RATES[code]
        account = f"{one}:{code}"
        if fault == "balance":
            self.balances[account] += amount
        elif fault == "unlogged":
            self.balances[account] += amount
            self.balances[f"character:hidden:{code}"] -= amount
        elif fault == "unapplied":
            self.log("wage", one, amount, code)
            self.balances[account] -= amount
        elif fault == "inflated":
            self.log("pay", one, -amount, code, other)
            self.log("receive", other, amount * 3 + RATES[code].copy_sign(amount), code, one)
        elif fault == "ghost":
            self.log("receive", one, amount, code, "bank:ghost")
        elif fault == "unfunded":
            self.log("tax_received", one, amount, code)
        elif fault == "anchor":
            self.log("wage", one, amount, code, anchorAmount=amount / RATES[code] * 2)
        else:
            self.log("wage", one, amount, code, id="twice")
            self.log("wage", one, -amount, code, id="twice")

    @rule(kind=st.sampled_from(MOVES), event=events)
    def trade(self, kind, event):
        self.move(kind, *event)

    @rule(
        moves=st.lists(st.tuples(st.sampled_from(MOVES), events), max_size=12),
        fault=st.sampled_from((None,) * 4 + FAULTS),
        event=events,
        reset=st.sampled_from([False] * 7 + [True]),
        gap=st.integers(1, 3),
    )
    def close(self, moves, fault, event, reset, gap):
        for kind, each in moves:
            self.move(kind, *each)
        if fault:
            self.plant(fault, *event)
        closing = {account: held for account, held in self.balances.items() if held}
        verdict = self.shadow.close_turn(self.turn, closing, RATES, reset)
        assert verdict.error is None
        supply = verdict.money_supply
        assert model.judge(
            self.rows, None if reset else self.opening, closing, RATES, SETTINGS
        ) == {
            "statuses": statuses(verdict),
            "entries": verdict.entries_checked,
            "faulty": {f["entryId"] for f in verdict.trial_balance["findings"]},
            "divergent": {
                f["account"]: Decimal(f["divergence"]) for f in verdict.stock_vs_flow["findings"]
            },
            "unmatched": {
                (frozenset((f["subject"], f["counterparty"])), f["currencyCode"]): Decimal(
                    f["amount"]
                )
                for f in supply["unmatched"]
            },
            "residuals": {
                f["currencyCode"]: Decimal(f["residual"])
                for f in supply["findings"]
                if f["residual"] not in (None, "0")
            },
        }
        excused = reset and fault in ("balance", "unlogged", "unapplied")
        assert (verdict.status == "red") == (fault is not None and not excused)
        self.turn, self.rows, self.opening = self.turn + gap, [], closing


def test_the_shadow_agrees_with_a_plain_model():
    budget = settings(
        max_examples=ECONOMIES,
        stateful_step_count=10,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    with localcontext(prec=60):
        run_state_machine_as_test(seed(1337)(Economy), settings=budget)
