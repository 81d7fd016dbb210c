from tests.projects import QUICK, Project

RULES = """\
## Rules
| id | priority | normalized | source |
|----|----------|------------|--------|
| BR-0001 | P0 | balance MUST NOT go below 5.00 | §2 |
| BR-0002 | P1 | staff MUST approve <b>refunds</b> of "friends" | §7 |
"""
KEEPS_FIVE = """\
class Mine(Fixed):
    def check(self, source, destination, amount):
        super().check(source, destination, amount)
        if self.floors[source] is not None and self.balances[source] - amount < 5:
            raise Rejected("below the minimum")
"""
STRATEGY = """\
```yaml
reconciliationPatterns:
  - id: REFUND-RACES-PAYOUT
    targets: a refund and a payout both spend the merchant's balance
    stresses: [LEDGER-NON-NEGATIVE-BALANCE]
    baseline: {merchant: 100.00, buyer: 0, bank: 0}
    clients:
      - [{transfer: {from: merchant, to: buyer, amount: 60.00}}]
      - [{transfer: {from: merchant, to: bank, amount: {min: 50.00, max: 100.00}}}]
    faults: [lost-reply]
```
"""


def test_breaking_only_a_local_minimum_needs_revision(tmp_path):
    project = Project(tmp_path)
    project.write("business-rules.md", RULES)
    status, result = project.run(*QUICK)
    assert (status, result["verdict"]) == (3, "NEEDS_REVISION")
    assert [v["invariantId"] for v in result["violations"]] == ["LEDGER-LOCAL-BR-0001"]
    assert "alice = 4.99" in project.pytest(str(project.reproducers(result)[0])).stdout
    report = project.report.read_text()
    assert "### Rules not checked" in report and "approve \\<b>refunds" in report


def test_keeping_the_minimum_passes_for_all_its_extra_refusals(tmp_path):
    project = Project(tmp_path, "mine:Mine")
    project.write("business-rules.md", RULES)
    project.adapter(KEEPS_FIVE)
    assert project.run("--iterations", "40")[0] == 0
    assert "+ 1 project-specific" in project.report.read_text()


def test_a_declared_pattern_can_be_selected_and_finds_its_race(tmp_path):
    project = Project(tmp_path, "wallet:Racy")
    project.write("test-strategy.md", STRATEGY)
    words = ("--pattern", "refund-races-payout", "--iterations", "30")
    _, result = project.run(*words)
    assert [v["patternId"] for v in result["violations"]] == ["REFUND-RACES-PAYOUT"]
    status, fixed = project.run(*words, "--ledger", "wallet:Fixed")
    assert (status, fixed["patterns"][0]["iterations"]) == (0, 30)


def test_a_projects_machine_runs_as_a_pattern_with_its_listed_check(tmp_path):
    project = Project(tmp_path, "mine:Mine", 'machines = ["fees"]\nchecks = ["rules"]')
    project.adapter(
        """\
        class Mine(Fixed):
            def fee(self, account, amount):
                with self.lock:
                    self.check(account, "bank", amount)
                    self.move(object(), account, "bank", amount)
        """
    )
    project.write(
        "rules.py",
        """\
        from recon_props import check

        @check("FEE-CAP", when=lambda view: any(a.id == "bank" for a in view.accounts))
        def fees_are_capped(view):
            assert view.balance("bank") <= 15, "the bank took too much"
        """,
    )
    project.write(
        "fees.py",
        """\
        from hypothesis.stateful import rule
        from recon_props import LedgerMachine, strategies

        class Fees(LedgerMachine):
            baseline = {"alice": "100.00", "bank": "0.00"}

            @rule(amount=strategies.amounts("USD", max_value=10))
            def fee(self, amount):
                self.start("fee", "alice", amount)
        """,
    )
    status, result = project.run("--pattern", "FEES", "--iterations", "20")
    assert (status, result["violations"][0]["invariantId"]) == (3, "LEDGER-LOCAL-FEE-CAP")
    (tmp_path / "fees.py").unlink()
    assert "the bank took too much" in project.pytest(str(project.reproducers(result)[0])).stdout
