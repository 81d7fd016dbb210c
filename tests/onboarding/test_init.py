"""`recon-props init` writes files that work once they are filled in, and overwrites nothing."""

import re

import pytest

from recon_props.errors import CannotRun
from recon_props.onboarding.init import initialise
from recon_props.onboarding.templates import ADAPTER, SETTINGS, TEST
from recon_props.project.settings import load_settings
from tests.onboarding.banks import PROJECTS, django
from tests.onboarding.projects import write
from tests.projects import command

#: The canonical patterns take minutes on a database, and other tests hold them to it.
ONE_PAYMENT = """```yaml
reconciliationPatterns:
  - id: ONE-PAYMENT
    targets: a payment arrives
    stresses: [LEDGER-CONSERVATION]
    baseline: {alice: 100.00, bob: 0}
    clients:
      - [{transfer: {from: alice, to: bob, amount: 60.00}}]
```"""


def init(root, stack=None):
    return "\n".join(initialise(root, stack))


def fill_in(root):
    """Do as each example says."""
    text = re.sub(r" *raise NotImplementedError.*\n", "", (root / ADAPTER).read_text())
    (root / ADAPTER).write_text(text.replace("# e.g. ", ""))


@pytest.mark.parametrize("stack", PROJECTS)
def test_a_template_says_what_to_fill_in_and_then_passes(tmp_path, stack):
    write(tmp_path, PROJECTS[stack])
    assert f"looks like {stack}." in init(tmp_path)
    empty = command(tmp_path, "doctor")
    assert empty.returncode == 1
    assert re.search(r"ledger_adapter.py:\d+: .*NotImplementedError: fill in", empty.stdout)

    fill_in(tmp_path)
    settings = tmp_path / "pyproject.toml"
    settings.write_text(f'{settings.read_text()}patterns = ["ONE-PAYMENT"]\n')
    write(tmp_path, {"test-strategy.md": ONE_PAYMENT})
    done = command(tmp_path, "--recon-iterations=2", module="pytest")
    assert done.returncode == 0 and "1 passed" in done.stdout, done.stdout
    assert not (tmp_path / "production").exists()


def test_django_on_postgresql_gets_a_private_postgresql(tmp_path):
    write(tmp_path, django("postgresql"))
    init(tmp_path)
    fill_in(tmp_path)
    done = command(tmp_path, "doctor")
    assert done.returncode == 0 and "commit-landed" in done.stdout, done.stdout


def test_nothing_is_overwritten(tmp_path):
    mine = {ADAPTER: "mine", TEST: "mine too", "pyproject.toml": "[tool.recon-props]\nseed = 1\n"}
    write(tmp_path, mine)
    said = init(tmp_path)
    assert {name: (tmp_path / name).read_text() for name in mine} == mine
    assert said.count("kept") == 3 and 'add under [tool.recon-props]: domain = "financial"' in said


@pytest.mark.parametrize(
    "held", [b"", b'[project]\nname = "x"', b'\xef\xbb\xbf[project]\r\nname = "x" # note\r\n']
)
def test_the_settings_are_appended_once_to_a_file_however_it_was_saved(tmp_path, held):
    (tmp_path / "pyproject.toml").write_bytes(held)
    (tmp_path / "inner").mkdir()
    init(tmp_path / "inner")
    init(tmp_path)
    after = (tmp_path / "pyproject.toml").read_bytes()
    assert after.startswith(held) and after.count(b"\r\n") in (0, after.count(b"\n"))
    assert load_settings(tmp_path).ledger in SETTINGS and (tmp_path / ADAPTER).is_file()


def test_an_environment_in_the_project_does_not_decide_its_stack(tmp_path):
    write(
        tmp_path, {"env/pyvenv.cfg": "", "env/lib/a.py": "import django", "a.py": "import sqlite3"}
    )
    assert "looks like sqlite3" in init(tmp_path)


def test_an_unknown_stack_is_refused_before_anything_is_written(tmp_path):
    with pytest.raises(CannotRun, match="sqlite3"):
        init(tmp_path, "sqlite")
    assert not list(tmp_path.iterdir())
