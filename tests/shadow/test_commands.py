"""The commands, the demo, traces and the daily report."""

import json
import linecache
import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from recon_props.shadow import ShadowLedger, report
from tests.shadow.builders import A, B, command, contents, row, write_lines

#: Each fault's turn, the check that it is for, and the function that emitted it.
PLANTED = {
    2: ("trialBalance", "wrong_currency"),
    3: ("moneySupply", "missing_counterparty"),
    4: ("moneySupply", "unfunded_interest"),
    6: ("stockVsFlow", "dropped_debit"),
    7: ("stockVsFlow", "doubled_debit"),
    9: ("stockVsFlow", None),
    11: ("moneySupply", "inflated_transfer"),
}


def functions_at(text):
    for file, line in re.findall(r'"([^"]+\.py):(\d+)"', text):
        yield re.findall(r"def (\w+)", "".join(linecache.getlines(file)[: int(line)]))[-1]


@pytest.mark.parametrize("turn", range(1, 12))
def test_the_demo_catches_each_fault_in_its_own_turn(demo, turn):
    store, printed = demo
    verdict = ShadowLedger(store).trace(turn)
    assert verdict["status"] == ("red" if turn in PLANTED else "green")
    assert f"Turn {turn:>2}  {verdict['status']}" in printed
    if turn in PLANTED:
        check, function = PLANTED[turn]
        assert verdict[check]["status"] == "red"
        if function:
            assert function in functions_at(json.dumps(verdict[check]))
        else:
            (finding,) = verdict[check]["findings"]
            assert (finding["account"], finding["uninstrumented"]) == ("corporation:mill:USD", True)


def test_the_demo_leaves_a_real_store_alone(shadow):
    before = contents(shadow.store.root)
    done = command("demo", "--store", shadow.store.root)
    assert (done.returncode, contents(shadow.store.root)) == (2, before)


def test_a_trace_gives_all_legs_of_each_entry_and_the_real_change(demo):
    shadow = ShadowLedger(demo[0])
    ghost = shadow.trace(3, entity="GHOST")
    assert [(leg["account"], leg["amount"]) for leg in ghost["entries"][0]["legs"]] == [
        ("character:bo:USD", "15300000000000"),
        ("corporation:ghost:USD", "-15300000000000"),
    ]
    assert shadow.trace(7, account="character:ada:USD")["balanceDelta"] == "-40"
    assert shadow.trace(1, entity="character:bo")["balanceDelta"] is None  # two currencies
    (booking,) = shadow.trace(1, account="fx:JPY/USD")["entries"]
    assert {(leg["account"], leg["amount"]) for leg in booking["legs"]} == {
        ("fx:JPY/USD", "-1500"),
        ("character:bo:JPY", "1500"),
        ("fx:JPY/USD", "10"),
        ("character:bo:USD", "-10"),
    }
    assert shadow.trace(1, account="mint:wages")["entryCount"] == 2  # by the demo's own reasons
    assert (shadow.trace(99)["turn"], shadow.trace(0)["status"]) == (11, "no data")


def test_a_long_trace_comes_in_pages(shadow):
    shadow.emit_tx_bulk(row(A, 1, id=n) for n in range(120))
    shadow.emit_tx(row(f"x{A}", 1))
    shadow.close_turn(1, {})
    pages = [shadow.trace(account=f"{A}:USD", page=page) for page in (1, 2, 3)]
    assert [entry["entryId"] for page in pages for entry in page["entries"]] == [
        str(n) for n in range(120)
    ]
    assert pages[0]["pages"] == 3


def test_reconcile_exits_by_its_verdict():
    write_lines(Path("rows.jsonl"), [row(A, 5)])
    Path("b.csv").write_text(f"account,balance\n{A}:USD,5")
    assert command("trace").stdout.startswith("no data")
    missing = command("reconcile", "--rows", "rows.jsonl")
    assert (missing.returncode, missing.stderr[:22]) == (2, "Turn 1 has no snapshot")
    amber = command("reconcile", "--balances", "b.csv", "--json")
    assert (amber.returncode, json.loads(amber.stdout)["status"]) == (0, "amber")
    assert "Give --turn" in command("reconcile", "--balances", "b.csv").stderr
    Path("b.csv").write_text("account,balance")
    red = command("reconcile", "--turn", 2, "--balances", "b.csv")
    assert (red.returncode, "uninstrumented" in red.stdout) == (1, True)


def test_names_stay_text_in_sql_markdown_and_the_terminal(tmp_path):
    name = "x'); DROP VIEW legs; --\"%_\0\x1b[2J\r\n| <img src=x> [a](b) *c* `d` _e_ \\"
    shadow = ShadowLedger(tmp_path / "it's [a]=b*", reasons={name: name}, one_sided=[name])
    shadow.snapshot(0, {}, {name: 2})
    shadow.emit_tx_bulk([row(f"c:{name}", 5, type=name, emitSite=name), row(B, 1, emitSite=name)])
    verdict = shadow.close_turn(1, {f"c:{name}:USD": 7, f"{B}:USD": 1})
    (finding,) = verdict.stock_vs_flow["findings"]
    assert (finding["account"], finding["candidateEmitSites"]) == (f"c:{name}:USD", [name])
    (entry,) = shadow.trace(entity=name)["entries"]
    assert entry["legs"][1]["account"] == f"mint:{name}"
    assert shadow.trace(entity="%_%")["entries"] == []

    html = MarkdownIt("commonmark").enable("table").render(report.markdown(shadow))
    assert set(re.findall(r"<(\w+)", html)) == {
        "h2",
        "p",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert "| &lt;img src=x&gt; [a](b) *c* `d` _e_ \\</td>" in html
    printed = command("trace", "--store", shadow.store.root, "--entity", "c:").stdout
    assert "\\x1b[2J" in printed
    assert "\x1b" not in printed
