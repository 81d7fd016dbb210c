"""A user's project in a folder: the tutorial's bank, and the command run there."""

import os
import re
import subprocess
import sys
from pathlib import Path

TUTORIAL = (Path(__file__).parents[2] / "docs" / "getting-started.md").read_text("utf-8")
BANK, ADAPTER, FIX = re.findall(r"```python\n(.*?)```", TUTORIAL, re.S)
SETTINGS = '[tool.recon-props]\ndomain = "financial"\nledger = "adapter:Adapter"\n'
QUICK = ("--iterations=0", "--workers=1", "--pattern=CONCURRENT-DEBITS-SAME-ACCOUNT")


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def python(root, *words, typed="", **env):
    inherited = {name: value for name, value in os.environ.items() if "GITHUB" not in name}
    return subprocess.run(
        [sys.executable, "-P", "-m", *words],
        cwd=root,
        input=typed,
        env={**inherited, **env},
        capture_output=True,
        text=True,
        timeout=300,
    )


def command(root, *words, **options):
    return python(root, "recon_props", *words, **options)


def buggy_project(root):
    write(root, {"bank.py": BANK, "adapter.py": ADAPTER, "pyproject.toml": SETTINGS})
    return root
