"""Writes a project's rules files and loads them."""

import pytest

from recon_props.ledger.spec import LedgerSpec
from recon_props.project.rules import load_rules

SPEC = LedgerSpec(
    {"USD": 2, "EUR": 2},
    {"wallet": "credit", "asset": "debit", "expense": "debit", "credit_card": ("credit", 500)},
)


@pytest.fixture
def load(tmp_path):
    def load(business=None, matrix=None, spec=SPEC, coded=()):
        for name, text in (("business-rules.md", business), ("invariant-matrix.md", matrix)):
            if text is not None:
                (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return load_rules(tmp_path, tmp_path / ".vibeflow", spec, coded)

    return load


@pytest.fixture
def say(load):
    """Loads a table of these sentences, the first as BR-1 on line 3."""

    def say(*sentences, **options):
        rows = "".join(f"| BR-{n} | {text} |\n" for n, text in enumerate(sentences, 1))
        return load(f"| id | normalized |\n|-|-|\n{rows}", **options)

    return say
