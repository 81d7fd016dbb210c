import subprocess
import sys

import recon_props

DOCUMENTED = """Account CannotRun Entry InMemoryLedger LedgerMachine LedgerSpec Leg Mismatch
Rejected Scenario Transaction View call check credit debit explore fault opened_as post read recover
reproduce result_of reverse sandbox strategies suite transfer turn""".split()


def test_the_public_names_are_these_and_each_resolves():
    assert sorted(recon_props.__all__) == sorted(DOCUMENTED)
    assert all(getattr(recon_props, name) for name in DOCUMENTED)


def test_a_reproducer_loads_none_of_the_slow_libraries():
    code = "import sys; from recon_props import Scenario, reproduce; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"black", "duckdb", "hypothesis", "libcst", "pydantic", "rich"} & set(loaded)
