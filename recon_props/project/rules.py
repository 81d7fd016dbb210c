"""A project's own rules, from business-rules.md and invariant-matrix.md."""

from collections.abc import Collection
from pathlib import Path

from recon_props.ledger.bounds import Bound
from recon_props.ledger.spec import LedgerSpec
from recon_props.project.expression import Expression
from recon_props.project.inputs import find_document
from recon_props.project.rulebook import NotChecked, Rules

__all__ = ["Bound", "Expression", "NotChecked", "Rules", "load_rules"]


def load_rules(
    root: Path,
    output_dir: Path,
    spec: LedgerSpec | None,
    coded: Collection[str] = (),
    precondition: bool = True,
) -> Rules:
    """`spec` is the adapter's own, and `coded` holds the ids that have a `@check` function.

    Only a run that gives a verdict has the `precondition` that no rule is ambiguous.
    """
    business = find_document("business-rules.md", root, output_dir)
    matrix = find_document("invariant-matrix.md", root, output_dir)
    if business is None and matrix is None:
        return Rules(spec or LedgerSpec())

    from recon_props.project.interpret import interpret  # loads pydantic and the YAML parser

    return interpret(business, matrix, spec, coded, precondition)
