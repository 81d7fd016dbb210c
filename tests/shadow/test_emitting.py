"""The application can trust the emitting side: it never raises, and no row vanishes."""

import copy
import enum
import pickle
import sqlite3
import subprocess
import sys
import uuid
from datetime import datetime
from decimal import Decimal

import pytest

from recon_props.errors import CannotRun
from recon_props.shadow import ShadowLedger
from tests.shadow.builders import A, row


class Unprintable:
    def __str__(self):
        raise RuntimeError("no text")


def test_bad_rows_raise_nothing_and_are_each_counted(shadow):
    def broken_off():
        yield row(A, 1)
        raise OSError("the cursor died")

    bad = {
        "must be a mapping": None,
        "no text": row(A, Unprintable()),
        "amount is missing": row(A, None),
        "amount is 'nan'": row(A, float("nan")),
        "amount is 'True'": row(A, True),
        "amount is ''": row(A, ""),
        "over 18 decimals": row(A, Decimal("0.1000000000000000001")),
        "over 20 digits": row(A, 10**20),
        "turn is '1.5'": row(A, 1, turn=1.5),
        "id is missing": row(A, 1, id=None),
        "counterpartyId is missing": row(A, 1, counterpartyType="bank"),
        "shadow's own accounts": row("mint:x", 1),
        "not valid Unicode": row("character:\ud800", 1),
        "over the limit": row("character:" + "x" * 2**20, 1),
    }
    shadow.emit_tx_bulk(bad.values())
    shadow.emit_tx_bulk(broken_off())
    shadow.emit_tx_bulk(7)
    shadow.emit_entry({"id": "e", "turn": 1, "legs": [{"account": "cash", "amount": 1}]})
    verdict = shadow.close_turn(1, {f"{A}:USD": 1})
    trial = verdict.trial_balance
    assert (verdict.status, verdict.entries_checked) == ("red", 1)
    assert trial["unreadableCount"] == len(bad) + 3
    problems = "\n".join(finding["problem"] for finding in trial["findings"])
    for cause in (*bad, "the cursor died", "not iterable", "not kind:ref:currency"):
        assert cause in problems
    assert shadow.reconcile(1).trial_balance == trial
    assert shadow.close_turn(2, {f"{A}:USD": 1}).status == "green"


def test_rows_are_taken_as_applications_hold_them_and_left_unchanged(tmp_path):
    shadow = ShadowLedger(tmp_path / "store", columns={"amount": "delta"})
    kind = enum.Enum("Kind", {"WAGE": "wage"}).WAGE
    base = {"turn": 1, "type": kind, "subjectType": "c", "subjectId": 10**25, "currencyCode": "USD"}
    rows = [
        base | {"_id": uuid.UUID(int=1), "delta": 0.1, "createdAt": datetime(2026, 3, 1)},
        base | {"id": 0, "delta": 1.2345678901234567e-05, "note": {"kept": [1]}},
        base | {"id": 1, "delta": Decimal("1E+3")},
    ]
    before = copy.deepcopy(rows)
    line = sys._getframe().f_lineno + 1
    shadow.emit_tx_bulk(rows)
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    select = f"""SELECT 2 id, 1 turn, 'wage' type, 'c' subjectType, '{10**25}' subjectId,
        2 delta, 'USD' currencyCode"""
    shadow.emit_tx(database.execute(select).fetchone())
    database.close()
    (item, _) = shadow.close_turn(1, {}).unattributed
    assert rows == before
    assert (item["txType"], item["amount"]) == ("wage", "1000.100012345678901235")
    assert item["emitSite"] == f"{__file__}:{line}"
    assert shadow.trace(account=f"c:{10**25}:USD")["entryCount"] == 4


@pytest.mark.parametrize(
    ("balances", "cause"),
    [(None, "Give a mapping"), ({"cash": 1}, "balances['cash']"), ({"a:b:C": None}, "is missing")],
)
def test_close_turn_turns_its_own_failure_into_a_red_turn(shadow, balances, cause):
    shadow.close_turn(1, {})
    assert cause in shadow.close_turn(2, balances).error
    assert (shadow.trace()["turn"], shadow.trace()["status"]) == (2, "red")
    assert shadow.close_turn("soon", {}).status == "red"


def test_an_unreadable_row_of_a_turn_gone_by_shows_in_the_next_verdict(shadow):
    shadow.close_turn(1, {})
    shadow.emit_tx(row(A, "many", turn=0))
    assert shadow.close_turn(2, {}).trial_balance["unreadableCount"] == 1


def test_a_ledger_can_be_handed_to_another_process(shadow):
    shadow.emit_tx(row(A, 1))
    script = "import atexit, pickle, sys; s, row = pickle.load(sys.stdin.buffer); "
    script += "atexit.register(s.emit_tx, row)"
    subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps((shadow, row(A, 2))), check=True
    )
    assert shadow.close_turn(1, {f"{A}:USD": 3}).status == "green"


def test_rows_dropped_while_the_store_was_unusable_show_once_it_is_back(tmp_path):
    (tmp_path / "store").write_text("in the way")
    shadow = ShadowLedger(tmp_path / "store")
    shadow.emit_tx_bulk([row(A, 1), row(A, 2)])
    assert "cannot be used" in shadow.close_turn(1, {}).error
    (tmp_path / "store").unlink()
    verdict = shadow.close_turn(1, {}, reset=True)
    assert (verdict.status, verdict.trial_balance["droppedCount"]) == ("amber", 2)
    assert shadow.close_turn(2, {}).status == "green"


@pytest.mark.parametrize("how", ["environment", "file", "keyword"])
def test_with_the_flag_off_nothing_is_written(tmp_path, monkeypatch, how):
    if how == "environment":
        monkeypatch.setenv("RECON_PROPS_LEDGER_SHADOW", "0")
    flag = "false" if how == "file" else "true"
    (tmp_path / "pyproject.toml").write_text(f"[tool.recon-props.shadow]\nenabled = {flag}")
    shadow = ShadowLedger(**{"enabled": False} if how == "keyword" else {})
    shadow.emit_tx(row(A, 1))
    shadow.emit_tx_bulk([row(A, 1)])
    shadow.emit_entry({})
    shadow.snapshot(0, {})
    assert shadow.close_turn(1, {}).status == shadow.trace()["status"] == "no data"
    assert [path.name for path in tmp_path.iterdir()] == ["pyproject.toml"]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ('tolerence = "1"', "tolerence is not a setting"),
        ('tolerance = "1%"', "Give an amount"),
        ("tolerance = -1", "Give an amount"),
        ('one-sided = "tip"', "Give a list"),
        ('enabled = "no"', "Give true or false"),
        ('columns = {delta = "amount"}', "delta is not one of our fields"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, setting, cause):
    (tmp_path / "pyproject.toml").write_text(f"[tool.recon-props.shadow]\n{setting}")
    with pytest.raises(CannotRun, match=f"pyproject.toml.*{cause}"):
        ShadowLedger()


def test_emitting_imports_nothing_heavy_and_a_missing_extra_is_named():
    script = """
import sys
from recon_props.shadow import ShadowLedger
shadow = ShadowLedger("store")
shadow.emit_tx({})
print({"duckdb", "hypothesis", "starlette", "uvicorn", "mcp", "pydantic"} & set(sys.modules))
sys.modules["duckdb"] = None
print(shadow.close_turn(1, {}).error)
"""
    loaded, error = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    assert loaded == "set()"
    assert 'pip install "duckdb>=2.0.1"' in error
