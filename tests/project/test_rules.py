"""The two rules files give the same rules however they are saved, and lose none."""

import pickle
import re
from decimal import Decimal

import pytest

from recon_props.errors import CannotRun
from recon_props.ledger.spec import AccountType, LedgerSpec

RULES = """\
## Summary
- Ambiguity-filtered: 0

```yaml
ledger:
  timeSource: injected
  currencies: {USD: 2, JPY: 0}
  accountTypes:
    wallet: {normalSide: credit}
    card: {normalSide: credit, creditLimit: 500.10}
```

## Rules
| id | priority | normalized |
|----|----------|------------|
| BR-0001 | P0 | wallet balance MUST NOT go below 5.00 |
| BR-0002 | P1 | keys MUST be unique |
| BR-0003 | P1 | staff MUST approve a "refund" `now` <b>\\| later</b> |

## Detail
### BR-0002
- **Check**: `len({e.key for e in entries}) * 1 == 1 * len(entries)`
"""
CHECK = "len({e.key for e in entries}) * 1 == 1 * len(entries)"
TYPES = {"wallet": AccountType("credit"), "card": AccountType("credit", Decimal("500.10"))}
DECLARED = LedgerSpec({"USD": 2, "JPY": 0}, TYPES, time_source="injected")


def invariant(name, source, sentence):
    return f'### {name} — title\n- **Source**: {source}\n- **NL statement**: "{sentence}"\n'


def meaning(rules):
    return (
        rules.spec,
        [(b.id, b.subject, b.lower, b.upper, b.account_type) for b in rules.bounds],
        [(e.id, e.source) for e in rules.expressions],
        [listed.id for listed in rules.not_checked],
    )


MEANING = (DECLARED, [("BR-0001", "balance", 5, None, "wallet")], [("BR-0002", CHECK)], ["BR-0003"])
SAVED = {
    "clean": lambda text: text,
    "bom and crlf": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "trailing spaces": lambda text: text.replace("\n", "  \n"),
    "no-break spaces": lambda text: text.replace(" ", "\u00a0"),
    "double spaced": lambda text: text.replace("\n", "\n\n"),
    "indented": lambda text: re.sub(r"(?m)^", "    ", text),
    "padded": lambda text: text.replace(" | ", "\t  |   "),
    "reordered": lambda text: re.sub(r"(?m)^\|(.+?)\|(.+?)\|(.+)\|$", r"|\3|\2|\1|", text),
    "no outer pipes": lambda text: re.sub(r"(?m)^\| ?| ?\|$", "", text),
    "no dashes": lambda text: re.sub(r"\|--.*\n", "", text),
    "title": lambda text: text.replace("| id", "Our rules\n| id"),
    "empty rows": lambda text: text.replace("| BR-0002", "| | | |\n\n| BR-0002"),
    "bold": lambda text: re.sub(r"(BR-\d+|\bid\b|Ambiguity-filtered:)", r"**\1**", text),
    "case": lambda text: re.sub(
        r"normalized|\bid\b|Check|BR|timeSource|injected|credit\b|ledger|yaml|MUST",
        lambda word: word[0].swapcase(),
        text,
    ),
    "colon inside": lambda text: text.replace("**Check**:", "**Check:**"),
    "bare check": lambda text: text.replace(f"- **Check**: `{CHECK}`", f"Check: {CHECK}"),
    "fenced check": lambda text: text.replace(f"`{CHECK}`", f"\n  ```python\n  {CHECK}\n  ```"),
    "commented out": lambda text: f"{text}\n<!--\n| BR-0004 | P0 | balance must be over 9 |\n-->",
}


@pytest.mark.parametrize("how", SAVED)
def test_the_file_means_the_same_however_it_is_saved(load, how):
    assert meaning(load(SAVED[how](RULES), spec=None)) == MEANING


def test_a_rule_keeps_its_text_and_a_function_checks_it(load):
    rules = load(RULES, spec=None, coded={"BR-0003"})
    assert rules.not_checked == ()
    assert rules.texts["BR-0003"] == 'staff MUST approve a "refund" `now` <b>| later</b>'
    assert pickle.loads(pickle.dumps(rules)) == rules


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("filtered: 0", "filtered: 2", "2: Ambiguity-filtered is 2"),
        ("- Ambiguity-filtered: 0", "- **Ambiguity-filtered:** 10", "2: Ambiguity-filtered is 10"),
        ("{normalSide: credit}", "{}", "9: `normalSide` of wallet is missing"),
        ("{normalSide: credit}", "", "9: `normalSide` of wallet is missing"),
        ("{normalSide: credit}", "{normalSide: left}", "9: .*'debit' or 'credit'"),
        ("JPY: 0", "JPY", "7: `JPY`: give each currency its decimal places"),
        ("JPY: 0", "USD: 0", "7: `USD` is given twice"),
        ("JPY: 0", "JPY: 1.5", "7: `JPY` is '1.5'"),
        ("500.10", "1,500", "10: .*no symbol or separator"),
        ("timeSource", "timeSorce", "6: .*Did you mean 'timeSource'"),
        ("  timeSource", "\ttimeSource", "6: this is not YAML"),
        ("```yaml", "", "5: `ledger` is not in a fenced block"),
        ("| normalized", "| words", "16: BR-0001 is in no table"),
        ("| BR-0003 |", "| BR-0001 |", "18: BR-0001 is also the id of the rule at line 16"),
        ("| BR-0003 |", "| |", "18: this row's id is ''"),
        ("below 5.00", "below 5 | 10", "16: this row has more cells"),
        ("## Detail", "- BR-0004: balance must be over 9", "20: BR-0004 is in no table"),
        ("### BR-0002", "### Keys", "22: this Check belongs to no rule"),
        ("e.key", "e.kee", "22: the Check of BR-0002 .*Did you mean 'key'"),
    ],
)
def test_a_mistake_is_refused_at_its_line(load, old, new, message):
    with pytest.raises(CannotRun, match=f"^business-rules.md:{message}"):
        load(RULES.replace(old, new), spec=None)


@pytest.mark.parametrize(
    ("saved", "message"),
    [(RULES.encode(code), "not UTF-8") for code in ("utf-16", "utf-16-le")]
    + [(RULES * 4000, "over the limit")],
    ids=["utf-16", "utf-16 with no mark", "large"],
)
def test_what_cannot_be_read_is_refused(load, saved, message):
    with pytest.raises(CannotRun, match=message):
        load(saved)


def test_the_block_and_the_adapter_must_agree_and_each_fills_the_others_gaps(load):
    own = LedgerSpec(DECLARED.currencies, TYPES, idempotent=False)
    merged = load(RULES, spec=own).spec
    assert (merged.idempotent, merged.time_source) == (False, "injected")
    with pytest.raises(CannotRun, match=r"md:7: .*\{USD: 2, JPY: 0\}.*spec has \{USD: 2\}"):
        load(RULES, spec=LedgerSpec(account_types=TYPES))


def test_a_file_among_the_reports_is_found_and_two_must_not_differ(load, tmp_path):
    assert load(spec=None).spec == LedgerSpec()
    (reports := tmp_path / ".vibeflow" / "reports").mkdir(parents=True)
    (reports / "Business-Rules.md").write_text(RULES)
    assert meaning(load(spec=None)) == MEANING
    assert meaning(load(RULES.replace("\n", "\r\n"), spec=None)) == MEANING
    with pytest.raises(CannotRun, match=r"^business-rules.md and .*/Business-Rules.md differ"):
        load(RULES.replace("5.00", "6.00"))


def test_an_invariant_and_its_source_count_once(load):
    matrix = (
        "| id | class | source |\n|-|-|-|\n| INV-A-1 | range | BR-0001 |\n| INV-E-5 | x | |\n\n"
        + invariant("INV-A-1", "BR-0001", "a wallet balance must be at least 5")
        + invariant("INV-B-2", "BR-0003", "transaction amount MUST NOT exceed 50")
        + invariant("INV-C-3", "BR-0003", "staff are told")
        + invariant("INV-RANGE-7f01", "BR-0009", "wallet balance MUST NOT exceed 10000")
        + "- **Predicate (Zod)**: `z.number().max(7)`\n"
    )
    _, bounds, _, listed = meaning(load(RULES, matrix, spec=None))
    assert bounds == [
        ("BR-0001", "balance", 5, None, "wallet"),
        ("BR-0003", "amount", None, 50, None),
        ("INV-RANGE-7f01", "balance", None, 10000, "wallet"),
    ]
    assert listed == ["INV-C-3", "INV-E-5"]


def test_a_wrapped_statement_is_read_to_its_end(load):
    rules = load(matrix=invariant("INV-A-1", "", "balance MUST NOT exceed 9\n  Exception: staff"))
    assert (rules.bounds, rules.not_checked[0].where) == ((), "invariant-matrix.md:3")


def test_a_title_is_not_taken_for_the_statement(load):
    assert load(matrix="### INV-A-1: balance at most 9\n- **Class**: range\n").bounds == ()


def test_a_check_that_could_match_nothing_is_not_counted(load):
    check = "### BR-1\n- **Check**: `all(a.balance > 1 for a in accounts if a.type == '{}')`"
    assert "'walet'" in load(check.format("walet")).not_checked[0].why
    assert load(check.format("wallet")).not_checked == ()
