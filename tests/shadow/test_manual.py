"""The examples in the shadow ledger's pages run, and print what the pages show."""

import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from recon_props.shadow import ShadowLedger
from tests.shadow.builders import command

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    text = (DOCS / page).read_text(encoding="utf-8")
    found = re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    assert found
    return found


@pytest.mark.parametrize("page", ["shadow.md", "shadow-checks.md", "shadow-reading.md"])
def test_python_examples_run(page):
    for block in blocks(page, "python"):
        exec(block, {})


def test_the_settings_example_is_read():
    Path("pyproject.toml").write_text(*blocks("shadow.md", "toml"))
    assert ShadowLedger().settings.closed_reasons == ("tax",)


def test_commands_print_what_is_shown():
    shutil.copytree(DOCS / "examples" / "shadow_files", ".", dirs_exist_ok=True)
    session = "".join(blocks("shadow-files.md", "console") + blocks("shadow-reading.md", "console"))
    for step in session.split("$ recon-props shadow ")[1:]:
        line, _, shown = step.partition("\n")
        pattern = ".*".join(map(re.escape, shown.split("...\n")))
        printed = command(*shlex.split(line)).stdout
        assert re.fullmatch(pattern, printed, re.DOTALL), printed


def test_the_reconciler_judges_an_application_under_the_simulator():
    example = DOCS / "examples" / "shadow_simulated"
    run = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", str(example)]
    done = subprocess.run(run, capture_output=True, text=True)
    assert "2 passed" in done.stdout, done.stdout
