"""The manual's examples run, and what it quotes from the product is what the product says."""

import pkgutil
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt
from typer.main import get_command

from recon_props.cli import app
from recon_props.run.budget import DATABASE, IN_MEMORY

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
README = ROOT / "README.md"
NAMES = "adapters architecture checks ci limits machines patterns pytest rules scenarios"
PAGES = [README, ROOT / "CHANGELOG.md", *(DOCS / f"{name}.md" for name in NAMES.split())]
HOLDS = DOCS / "examples" / "holds"
MACHINE = (HOLDS / "test_holds.py").read_text("utf-8")

#: What exercises the examples that only define something.
EXERCISES = {
    "adapters": """
import pytest
from recon_props import Scenario, explore, transfer

@pytest.mark.parametrize(("adapter", "fault"), [(AsyncWallet, "cancel"), (Journal, "commit-lost")])
def test_adapter(adapter, fault):
    pay, retry = (transfer("a", "b", "80", "pay", fault) for fault in (fault, None))
    scenario = Scenario({"a": 100, "b": 0}, [[pay, retry], [transfer("a", "b", "80")]])
    assert explore(adapter, scenario, 100).violations == []
""",
    "rules": """
import pytest
from recon_props import InMemoryLedger, Scenario, credit, debit, explore, post

@pytest.mark.parametrize(
    ("shares", "broken"), [([1, 1], []), ([1, 1, 1], ["BR-0004"]), ([600_000], ["BR-0005"])]
)
def test_checks(shares, broken):
    sale = post(debit("a", sum(shares)), *(credit("b", share) for share in shares))
    scenario = Scenario({"a": 600_000, "b": 600_000}, [[sale]])
    result = explore(InMemoryLedger, scenario, 2, 1, [at_most_three_legs, nobody_holds_a_million])
    assert [v.check.removeprefix("LEDGER-LOCAL-") for v in result.violations] == broken
""",
}
SIXTY = """
from recon_props import Scenario, call, explore, result_of, transfer
from wallet import Wallet

def test_sixty():
    hold, capture = call("hold", "alice", 80, named="h"), call("capture", result_of("h"), "shop")
    scenario = Scenario({"alice": 100, "shop": 0}, [[hold, transfer("alice", "shop", 80), capture]])
    assert [v.actual for v in explore(Wallet, scenario, 1).violations] == ["alice = -60"]
"""


def blocks(page, language):
    tokens = MarkdownIt().parse(page.read_text("utf-8"))
    return [token.content for token in tokens if token.type == "fence" and token.info == language]


def python(folder, *args):
    done = subprocess.run([sys.executable, "-m", *args], cwd=folder, capture_output=True, text=True)
    return done.stdout + done.stderr


def outcomes(output, kind):
    return re.findall(rf"^{kind} (\S+)", output, re.M)


def test_every_python_example_runs_and_only_the_reproducer_fails(tmp_path):
    bank, _, fix = blocks(DOCS / "getting-started.md", "python")
    (tmp_path / "bank.py").write_text(bank + fix)
    (tmp_path / "pyproject.toml").touch()
    tests = tmp_path / "tests"
    tests.mkdir()
    (tests / "ledger_adapter.py").write_text("\n".join(blocks(README, "python")))
    written = set()
    for page in PAGES[1:]:
        if examples := [block for block in blocks(page, "python") if block != MACHINE]:
            written.add(name := f"tests/test_{page.stem}.py")
            (tmp_path / name).write_text("\n".join([*examples, EXERCISES.get(page.stem, "")]))
    output = python(tmp_path, "pytest", "-rA", "--recon-iterations=5")
    assert outcomes(output, "(?:FAILED|ERROR)") == [
        "tests/test_scenarios.py::test_non_negative_balance_under_concurrent_debits"
    ], output
    assert "actual    alice = -0.01" in output
    assert {test.partition("::")[0] for test in outcomes(output, "PASSED")} == written


def test_the_story_and_the_reproducer_are_as_a_run_gives_them(tmp_path):
    (tmp_path / "pyproject.toml").write_text('[tool.recon-props]\ndomain = "financial"\n')
    output = python(
        tmp_path,
        *("recon_props", "run", "--ledger", "recon_props.zoo.threads.double_spend:Wallet"),
        *("--pattern", "CONCURRENT-DEBITS-SAME-ACCOUNT"),
    )
    assert blocks(README, "text")[0] in output
    [reproducer] = tmp_path.glob(".vibeflow/**/test_*.py")
    assert (
        reproducer.read_text().split("@generated-start")[1]
        in (blocks(DOCS / "scenarios.md", "python")[-1])
    )


@pytest.fixture
def holds(tmp_path):
    return shutil.copytree(HOLDS, tmp_path / "holds", ignore=shutil.ignore_patterns(".*"))


def test_the_holds_machine_is_shown_whole_and_is_short():
    assert MACHINE in blocks(DOCS / "machines.md", "python")
    assert blocks(DOCS / "machines.md", "toml") == [(HOLDS / "pyproject.toml").read_text("utf-8")]
    assert len(MACHINE.splitlines()) < 40


def test_the_holds_machine_finds_both_bugs_and_its_reproducers_do_not_need_it(holds):
    output = python(holds, "pytest")
    assert re.findall(r"(\S+) violated under HOLDS", output)[:2] == [
        "LEDGER-NON-NEGATIVE-BALANCE",
        "LEDGER-LOCAL-CAPTURED-ONCE",
    ], output
    python(holds, "recon_props", "keep", "--to", "kept")
    overdraft = (holds / "kept" / "test_non_negative_balance_under_holds.py").read_text()
    assert re.findall(r'(?<=call\(")\w+|transfer(?=\()', overdraft) == [
        "hold",
        "transfer",
        "capture",
    ]

    (holds / "test_holds.py").write_text(MACHINE.partition("class Holds")[0])  # only the check
    (holds / "kept" / "test_sixty.py").write_text(SIXTY)
    output = python(holds, "pytest", "-rA", "kept")
    assert outcomes(output, "PASSED") == ["kept/test_sixty.py::test_sixty"], output
    assert len(outcomes(output, "FAILED")) == 2, output
    assert "alice = -0.01" in output
    assert "it was captured 2 times" in output


def test_the_fixed_wallet_passes_the_holds_machine(holds):
    (holds / "test_holds.py").write_text(MACHINE.replace("Wallet", "FixedWallet"))
    output = python(holds, "pytest", "-rA", "-W", "error::recon_props.testing.suite.NotChecked")
    assert outcomes(output, "PASSED") == ["test_holds.py::TestHolds::runTest"], output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_files_parse_and_commands_and_links_exist(page):
    for language, parse in (("yaml", yaml.safe_load), ("toml", tomllib.loads)):
        assert all(isinstance(parse(block), dict) for block in blocks(page, language))
    text, commands = page.read_text("utf-8"), get_command(app).commands
    scripts = "".join(blocks(page, "sh") + blocks(page, "yaml"))
    for name, rest in re.findall(r"(?:^|run: )recon-props (\w+)([^#\n]*)", scripts, re.M):
        known = {flag for parameter in commands[name].params for flag in parameter.opts}
        assert set(re.findall(r"--[\w-]+", rest)) <= known
    for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8").lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_limits_are_those_of_the_source():
    text = (DOCS / "limits.md").read_text("utf-8")
    limits = re.findall(r"\| ([\d,]+) \| `([\w.]+\.[A-Z_]+)`", text)
    assert {name: int(value.replace(",", "")) for value, name in limits} == {
        name: pkgutil.resolve_name(f"recon_props.{name}") for _, name in limits
    }
    package = ROOT / "recon_props"
    named = {
        ".".join([*path.relative_to(package).with_suffix("").parts, name])
        for path in package.rglob("*.py")
        if path.relative_to(package).parts[0] not in ("shadow", "zoo")
        for name in re.findall(r"^(MAX_\w+) =", path.read_text("utf-8"), re.M)
    }
    assert named <= {name for _, name in limits}
    budgets = re.findall(r"\| ([\d,]+) \| ([\d,]+) \| `(\w+)`", text)
    for column, budget in enumerate((IN_MEMORY, DATABASE)):
        assert {row[2]: int(row[column].replace(",", "")) for row in budgets} == vars(budget)
