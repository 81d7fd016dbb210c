"""The example in the manual's page on databases runs, and finds its bug."""

import re
from pathlib import Path

from tests.engine.drivers.support import python

PAGE = Path(__file__).parents[3] / "docs" / "databases.md"


def test_the_example_passes(tmp_path):
    (example,) = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    assert python(tmp_path, f"{example}\ntest_two_debits_overdraw()\nprint('ran')") == "ran\n"
