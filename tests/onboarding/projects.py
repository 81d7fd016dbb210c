"""A user's project in a folder: the tutorial's bank."""

import re
from pathlib import Path

TUTORIAL = (Path(__file__).parents[2] / "docs" / "getting-started.md").read_text("utf-8")
BANK, ADAPTER, FIX = re.findall(r"```python\n(.*?)```", TUTORIAL, re.S)
SETTINGS = '[tool.recon-props]\ndomain = "financial"\nledger = "adapter:Adapter"\n'
QUICK = ("--iterations=0", "--workers=1", "--pattern=CONCURRENT-DEBITS-SAME-ACCOUNT")


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def buggy_project(root):
    write(root, {"bank.py": BANK, "adapter.py": ADAPTER, "pyproject.toml": SETTINGS})
    return root
