"""Each rule of the three checks, with a case that trips it and a twin that does not."""

from decimal import Decimal, Inexact, localcontext

import pytest

from recon_props.errors import CannotRun
from recon_props.shadow import ShadowLedger
from tests.shadow.builders import A, B, row, statuses

G, AMB, R = "green", "amber", "red"
AU, AJ, BU, BJ = f"{A}:USD", f"{A}:JPY", f"{B}:USD", f"{B}:JPY"
RATES = {"USD": 1, "JPY": 150}


def yen(subject, amount, other=None, **more):
    return row(subject, amount, other, currency="JPY", **more)


def entry(*legs, **more):
    names = ("account", "amount", "anchorAmount", "currencyCode")
    legs = [dict(zip(names, leg, strict=False)) for leg in legs]
    return {"id": "e", "turn": 1, "type": "split", "legs": legs} | more


def tax(paid, received):
    return [row(A, paid, type="tax_paid"), row(B, received, type="tax_received")]


def fx_entry(anchor=None):
    return entry(
        (AU, -1),
        ("fx:JPY/USD", 1, None, "USD"),
        ("fx:JPY/USD", -150, None, "JPY"),
        (AJ, 150, anchor),
    )


HUGE = Decimal("12345678901234567.89")
CASES = {
    "nothing happens": ([], {}, None, (G, G, G)),
    "a transfer": ([row(A, -5, B), row(B, 5, A)], {AU: -5, BU: 5}, None, (G, G, G)),
    "a cent more received": (
        [row(A, -5, B), row(B, "5.01", A)], {AU: -5, BU: "5.01"}, None, (G, G, R)),
    "two ghosts that offset": (
        [row(A, -5, "x:1"), row(B, 5, "x:2")], {AU: -5, BU: 5}, None, (G, G, R)),
    "float dust between parties": (
        [row(A, -(0.1 + 0.2), B), row(B, 0.3, A)], {AU: -(0.1 + 0.2), BU: 0.3}, None, (G, G, AMB)),
    "off by the tolerance": ([row(A, 5)], {AU: "5.01"}, None, (G, AMB, G)),
    "off by a hair more": ([row(A, 5)], {AU: "5.010000000000000001"}, None, (G, R, R)),
    "the tolerance is not relative": ([row(A, HUGE)], {AU: HUGE + 1}, None, (G, R, R)),
    "an account missing from the snapshot": ([row(A, 5)], {}, None, (G, R, R)),
    "the wrong account moved": ([row(A, 5)], {BU: 5}, None, (G, R, G)),
    "a one-sided type": ([row(A, -5, B, type="tip")], {AU: -5, BU: 5}, None, (G, G, G)),
    "a one-sided type to nobody": ([row(A, -5, B, type="Tip")], {AU: -5}, None, (G, R, R)),
    "a closed reason": (tax(-5, 5), {AU: -5, BU: 5}, None, (G, G, G)),
    "a closed reason that leaks": (tax(-5, 6), {AU: -5, BU: 6}, None, (G, G, R)),
    "no reason": ([row(A, 5, type="gift")], {AU: 5}, None, (G, G, AMB)),
    "an anchor 10% off": ([yen(A, 15000, anchorAmount=110)], {AJ: 15000}, RATES, (G, G, G)),
    "an anchor over 10% off": ([yen(A, 15000, anchorAmount=110.1)], {AJ: 15000}, RATES, (R, G, G)),
    "a tiny anchor rounded": ([yen(A, 1, anchorAmount="0.01")], {AJ: 1}, RATES, (G, G, G)),
    "an anchor of zero": ([yen(A, 1500, anchorAmount=0)], {AJ: 1500}, RATES, (R, G, G)),
    "an anchor for nothing": ([yen(A, 0, anchorAmount=9)], {}, RATES, (R, G, G)),
    "five rows imply a rate": (
        [yen(A, 150, anchorAmount=x) for x in (1, 1, 1, 1, 150)], {AJ: 750}, None, (R, G, G)),
    "four rows imply none": (
        [yen(A, 150, anchorAmount=x) for x in (1, 1, 1, 150)], {AJ: 600}, None, (G, G, G)),
    "a conversion": ([row(A, -2, B), yen(B, 300, A)], {AU: -2, BJ: 300}, RATES, (G, G, G)),
    "a conversion by anchors alone": (
        [row(A, -2, A, anchorAmount=-2), yen(A, 300, A, anchorAmount=2)],
        {AU: -2, AJ: 300}, None, (G, G, G)),
    "a conversion within each row's tolerance": (
        [row(A, -2, B), yen(B, 303, A)], {AU: -2, BJ: 303}, RATES, (G, G, G)),
    "a conversion past it": ([row(A, -2, B), yen(B, 304, A)], {AU: -2, BJ: 304}, RATES, (G, G, R)),
    "a conversion, no rate": ([row(A, -2, B), yen(B, 9, A)], {AU: -2, BJ: 9}, None, (AMB, G, G)),
    "both parties gain": ([row(A, 2, B), yen(B, 300, A)], {AU: 2, BJ: 300}, None, (G, G, R)),
    "a conversion with a silent party": (
        [row(A, -2, B), yen(A, 300, B)], {AU: -2, AJ: 300}, RATES, (G, G, R)),
    "a conversion beyond a float": (
        [row(A, -HUGE, B), yen(B, HUGE * 150, A)], {AU: -HUGE, BJ: HUGE * 150}, RATES, (G, G, G)),
    "and a dollar out": (
        [row(A, 1 - HUGE, B), yen(B, HUGE * 150, A)],
        {AU: 1 - HUGE, BJ: HUGE * 150}, RATES, (G, G, R)),
    "the same row twice": ([row(A, 5, id="x"), row(A, "5.00", id="x")], {AU: 5}, None, (G, G, G)),
    "two rows with one id": ([row(A, 5, id="x"), row(A, 6, id="x")], {AU: 11}, None, (R, G, G)),
    "an entry": (
        [entry((AU, -10), (BU, 9), ("sink:fees", 1))] * 2, {AU: -10, BU: 9}, None, (G, G, G)),
    "an entry that does not net": ([entry((AU, -10), (BU, 9))], {AU: -10, BU: 9}, None, (R, G, R)),
    "an entry of one leg": ([entry((AU, 0))], {}, None, (R, G, G)),
    "an entry of no legs": ([entry()], {}, None, (R, G, G)),
    "an entry with uneven anchors": (
        [entry((AU, -10, -10), (BU, 10, 10.5))], {AU: -10, BU: 10}, None, (R, G, G)),
    "an entry through fx": ([fx_entry()], {AU: -1, AJ: 150}, RATES, (G, G, G)),
    "an entry that wants a rate": ([fx_entry(1)], {AU: -1, AJ: 150}, None, (AMB, G, G)),
    "an entry with a row's id": (
        [entry((AU, -1), (BU, 1)), row(A, 1, id="e")], {BU: 1}, None, (R, G, G)),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_each_check_gives_its_status(shadow, name):
    rows, balances, rates, expected = CASES[name]
    for each in rows:
        (shadow.emit_entry if "legs" in each else shadow.emit_tx)(each)
    verdict = shadow.close_turn(1, balances, rates)
    assert verdict.error is None
    assert statuses(verdict) == expected
    assert verdict.status == max(expected, key=(G, AMB, R).index)


def test_the_verdict_gives_exact_figures_whatever_the_decimal_context(shadow):
    with localcontext(prec=3, traps=[Inexact]):
        shadow.emit_tx(row(A, Decimal("15300000000000.123456"), "bank:ghost", emitSite="bank.py:3"))
        shadow.emit_tx(row(B, -300, type="gift", currency="jpy", emitSite="gift.py:9"))
        verdict = shadow.close_turn(1, {AU: "15300000000000.123456", BJ: -301, BU: 7}, RATES)
    supply = verdict.money_supply
    assert supply["unmatched"] == [
        {"subject": A, "counterparty": "bank:ghost", "currencyCode": "USD", "status": R}
        | {"amount": "15300000000000.123456", "emitSites": ["bank.py:3"], "alsoSpelled": None}
    ]
    assert [
        (f["currencyCode"], f["sunk"], f["netDrift"], f["residual"]) for f in supply["findings"]
    ] == [
        ("USD", "0", "0", "15300000000007.123456"),
        ("JPY", "300", "-300", "-1"),
    ]
    assert [
        (f["account"], f["divergence"], f["uninstrumented"], f["candidateEmitSites"])
        for f in verdict.stock_vs_flow["findings"]
    ] == [(BU, "7", True, []), (BJ, "-1", False, ["gift.py:9"])]
    (item,) = verdict.unattributed
    assert (item["txType"], item["emitSite"], item["anchorAmount"]) == ("gift", "gift.py:9", "2")


def test_lists_hold_the_hundred_largest_and_counts_are_whole(shadow):
    shadow.emit_tx_bulk(row(f"c:{n}", n, f"ghost:{n}", anchorAmount=-n) for n in range(1, 151))
    verdict = shadow.close_turn(1, {}, RATES)
    for part, count, listing, figure, largest in (
        (verdict.trial_balance, "unbalancedCount", "findings", "anchorResidual", "-300"),
        (verdict.stock_vs_flow, "divergentCount", "findings", "divergence", "-150"),
        (verdict.money_supply, "unmatchedCount", "unmatched", "amount", "150"),
    ):
        assert (part[count], len(part[listing]), part[listing][0][figure]) == (150, 100, largest)


def test_a_reset_skips_the_balances_and_nothing_else(shadow):
    verdict = shadow.close_turn(1, {AU: 999}, reset=True)
    assert (verdict.status, verdict.stock_vs_flow["skipped"]) == (G, True)
    assert shadow.close_turn(2, {AU: 999}).status == G
    shadow.emit_tx(row(A, 5, "bank:ghost", turn=3))
    assert statuses(shadow.close_turn(3, {}, reset=True)) == (G, G, R)


def test_turns_need_not_be_consecutive_but_a_gap_with_rows_is_not_bridged(shadow):
    assert shadow.close_turn(20260131, {AU: 1}).status == R
    shadow.emit_tx(row(A, 5, turn=20260201))
    verdict = shadow.close_turn(20260202, {AU: 6})
    assert (statuses(verdict), verdict.stock_vs_flow["skipped"]) == ((G, AMB, G), True)


def test_a_missing_closing_snapshot_is_an_error(shadow):
    shadow.emit_tx(row(A, 5))
    with pytest.raises(CannotRun, match="Turn 1 has no snapshot"):
        shadow.reconcile()
    assert shadow.trace()["status"] == "no data"


def test_a_rate_is_carried_from_the_latest_turn_that_had_one(shadow):
    shadow.close_turn(1, {}, {"JPY": 100, "USD": 1})
    shadow.snapshot(2, {}, {"JPY": 150})
    shadow.close_turn(3, {})
    shadow.emit_tx(yen(A, 150, turn=4, anchorAmount="1.5"))
    verdict = shadow.close_turn(4, {AJ: 150})
    assert [(r["rate"], r["source"]) for r in verdict.rates] == [
        ("150", "earlier"),
        ("1", "earlier"),
    ]
    assert statuses(verdict) == (R, G, G)


def test_late_rows_show_in_the_next_verdict_and_then_in_their_own(shadow):
    assert shadow.close_turn(1, {AU: 5}).status == R
    shadow.emit_tx(row(A, 5))
    following = shadow.close_turn(2, {AU: 5})
    assert (following.status, following.trial_balance["lateTurns"]) == (AMB, [1])
    assert statuses(shadow.reconcile(1)) == (AMB, G, G)
    assert [shadow.reconcile(turn).status for turn in (1, 2)] == [G, G]
    assert shadow.trace(1)["status"] == G


def test_a_name_spelled_two_ways_is_pointed_out(shadow):
    shadow.emit_tx(row("character:007", 5))
    findings = shadow.close_turn(1, {"character:7:USD": 5}).stock_vs_flow["findings"]
    assert [f["alsoSpelled"] for f in findings] == ["character:7:USD", "character:007:USD"]
    shadow.emit_tx_bulk([row(A, -5, "character:B.", turn=2), row(B, 5, A, turn=2)])
    unmatched = shadow.close_turn(2, {}).money_supply["unmatched"]
    assert [each["alsoSpelled"] for each in unmatched] == [B, None]


def test_no_tolerance_is_not_upset_by_floating_point(tmp_path):
    shadow = ShadowLedger(tmp_path / "store", tolerance=0)
    shadow.emit_tx_bulk([row(A, -100, B), row(B, 110, A, currency="CHF")])
    assert shadow.close_turn(1, {}, {"USD": 1, "CHF": "1.1"}, reset=True).status == G


def test_a_sum_past_twenty_digits_is_red_and_says_so(shadow):
    shadow.emit_tx_bulk([row(A, 9 * 10**19), row(A, 9 * 10**19)])
    assert "20 digits" in shadow.close_turn(1, {}).error
    assert shadow.trace()["status"] == R
