"""Patterns in test-strategy.md become plain data, and each mistake is named at its line."""

from decimal import Decimal

import pytest

from recon_props.errors import CannotRun
from recon_props.ledger.spec import LedgerSpec
from recon_props.project.strategy import PatternFile, Step, load_patterns

STRATEGY = """\
```yaml
otherTool: {anything: 1}
reconciliationPatterns:
  - id: Refund-Race
    targets: both spend the balance
    stresses: [LEDGER-NON-NEGATIVE-BALANCE, LEDGER-LOCAL-INV-A-7f]
    baseline: {shop: 100.10, no: 0}
    clients:
      - [{transfer: {from: shop, to: no, amount: {min: 0.10, max: 60}, key: 1}}]
      - - post:
            - {account: shop, side: debit, amount: 5}
            - {account: no, side: Credit, amount: 5.00}
          key: p
        - reverse: p
      - [{read: shop}]
    faults: [lost-reply]
```
"""


@pytest.fixture
def read(tmp_path):
    def read(text, spec=None):
        (tmp_path / "test-strategy.md").write_bytes(text.encode())
        return load_patterns(tmp_path, tmp_path / "out", spec or LedgerSpec())

    return read


@pytest.mark.parametrize(
    "text",
    [
        STRATEGY,
        "\ufeff" + STRATEGY.replace("\n", " \r\n"),
        STRATEGY.replace("```yaml", "~~~").replace("```", "~~~"),
        STRATEGY.replace("reconciliationP", "Reconciliation_p").replace("from", "From"),
        STRATEGY.replace("reverse: p", "reverse: {key: p}").replace("[lost-reply]", "Lost-Reply"),
    ],
    ids=["clean", "windows", "tildes", "case", "other forms"],
)
def test_every_kind_of_operation_is_read_exactly(read, text):
    low = Decimal("0.10")
    transfer = Step("transfer", (("shop", "debit", low, 60), ("no", "credit", low, 60)), "1")
    post = Step("post", (("shop", "debit", 5, 5), ("no", "credit", 5, 5)), "p")
    assert read(text) == (
        PatternFile(
            "REFUND-RACE",
            "both spend the balance",
            ("LEDGER-NON-NEGATIVE-BALANCE", "LEDGER-LOCAL-INV-A-7f"),
            {"shop": Decimal("100.10"), "no": 0},
            ((transfer,), (post, Step("reverse", key="p")), (Step("read", account="shop"),)),
            ("lost-reply",),
            "test-strategy.md:4",
        ),
    )


@pytest.mark.parametrize("text", ["# Strategy\n", "```yaml\nreconciliationPatterns: []\n```"])
def test_a_strategy_may_have_no_patterns(read, text):
    assert read(text) == ()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    targets: both spend the balance\n", "", "4: `targets` is missing"),
        ("    baseline: {shop: 100.10, no: 0}\n", "", "4: `baseline` is missing"),
        ("stresses", "streses", "6: .*Did you mean 'stresses'"),
        ("NEGATIVE-BALANCE", "NEGATIVE", "6: .*Did you mean 'LEDGER-NON-NEGATIVE-BALANCE'"),
        ("Refund-Race", "dead-leg", "4: DEAD-LEG is the id of a canonical one"),
        ("Refund-Race", "a b", "4: `id` is 'a b'"),
        ("100.10", "100.101", "7: .*more decimal places than USD"),
        ("100.10", "-1", "7: .*Give 0 or more"),
        ("100.10", "1e999999", "7: .*Give at most"),
        ("100.10", "NaN", "7: .*finite"),
        ("100.10", "1,000", "7: .*no symbol or separator"),
        ("from: shop", "from: shoq", "9: .*'shoq'. Did you mean 'shop'"),
        ("from: shop, ", "", "9: `from` of transfer is missing"),
        ("min: 0.10", "min: 0", "9: .*Give more than 0"),
        ("min: 0.10", "min: 61", "9: .*min is 61 and max is 60"),
        ("{min: 0.10, max: 60}", "$5", r"9: `amount` is '\$5'"),
        ("amount: 5.00", "amount: 4", "10: .*debits are 5 and credits 4"),
        ("side: Credit", "side: up", "12: `side` is 'up'"),
        ("key: 1", "key: p", "10: .*two different postings have the key 'p'"),
        ("reverse: p", "reverse: q", "14: .*no posting has the key 'q'"),
        ("{read: shop}", "{raed: shop}", "15: .*Did you mean 'read'"),
        ("{read: shop}", "{read: shop, reverse: p}", "15: .*exactly one of"),
        ("lost-reply", "lost-replay", "16: .*Did you mean 'lost-reply'"),
        ("[lost-reply]", "&loop [*loop]", "3: this block holds itself"),
        ("reconciliationP", "reconcilationP", "3: .*Write `reconciliationPatterns:`"),
        ("```yaml", "", "3: .*not in a fenced block"),
    ],
)
def test_a_mistake_is_refused_at_its_line(read, old, new, message):
    with pytest.raises(CannotRun, match=f"^test-strategy.md:{message}"):
        read(STRATEGY.replace(old, new))


def test_an_id_is_used_once_across_blocks(read):
    assert len(read(STRATEGY + STRATEGY.replace("Race", "Two"))) == 2
    with pytest.raises(CannotRun, match=r"md:21: REFUND-RACE is the id of the one at .*md:4"):
        read(STRATEGY * 2)


def test_aliases_cannot_make_a_small_block_huge(read):
    lines = [f"a{n}: &a{n} [{f'*a{n - 1}, ' * 10 if n else 'x'}]" for n in range(12)]
    with pytest.raises(CannotRun, match="over the limit of 200,000 values"):
        read("\n".join(["```yaml", *lines, "reconciliationPatterns: *a11", "```"]))
