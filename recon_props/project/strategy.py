"""A project's own patterns, from `reconciliationPatterns` in test-strategy.md."""

from pathlib import Path

from recon_props.ledger.spec import LedgerSpec
from recon_props.project.inputs import find_document
from recon_props.project.pattern_file import PatternFile, Step

__all__ = ["PatternFile", "Step", "load_patterns"]


def load_patterns(root: Path, output_dir: Path, spec: LedgerSpec | None) -> tuple[PatternFile, ...]:
    """Amounts are in the first currency of `spec`, which is the one that the rules give."""
    document = find_document("test-strategy.md", root, output_dir)
    if document is None:
        return ()

    from recon_props.project.pattern_reader import read_patterns  # loads pydantic and YAML

    return read_patterns(document, spec or LedgerSpec())
