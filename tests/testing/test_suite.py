import re

import pytest

from tests.projects import DEBITS, Project

SUITE = f"""\
import pytest
from recon_props import suite
from wallet import Fixed, Racy

@pytest.fixture
def greeting():
    return "hello"

def with_fixture(greeting):
    assert greeting == "hello"
    return Fixed()

TestRacy = suite(Racy, patterns=["{DEBITS}"])
TestFixed = suite(with_fixture, patterns=["DEAD-LEG", "RETRY-ON-FAILURE"])
"""


def test_a_suite_gives_one_result_alone_and_under_other_plugins(tmp_path):
    texts = set()
    for number, extra in enumerate(
        [(), ("-n", "2"), ("--cov", "wallet"), ("--ds", "site_settings")]
    ):
        project = Project(tmp_path / str(number))
        project.write("test_ledger.py", SUITE)
        project.write("site_settings.py", "SECRET_KEY = 'x'")
        options = ("--recon-seed", "7", "--recon-iterations", "5", *extra)
        out = project.pytest(*options, PYTHONPATH=str(project.root)).stdout
        assert "1 failed, 2 passed" in out and "alice = -0.01" in out, out
        (path,) = re.findall(r"recon-props reproducers =+\n(\S+)", out)
        texts.add((project.root / path).read_text())
    (text,) = texts
    assert "--recon-seed 7" in text


def test_the_plugin_loads_none_of_the_simulator(tmp_path):
    project = Project(tmp_path)
    project.write(
        "test_plain.py",
        """\
        import sys

        def test_little_is_loaded():
            ours = {name for name in sys.modules if name.startswith("recon_props")}
            testing = {f"recon_props.testing{part}" for part in ("", ".plugin", ".host")}
            assert ours == {"recon_props", *testing}
        """,
    )
    assert project.pytest().returncode == 0


def test_a_misspelt_pattern_is_refused():
    from recon_props import CannotRun, InMemoryLedger, suite

    with pytest.raises(CannotRun, match="Did you mean 'DEAD-LEG'"):
        suite(InMemoryLedger, patterns=["DEAD-LEGS"])
