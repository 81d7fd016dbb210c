"""Finds a Markdown input, at the root or among the reports."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from recon_props.errors import CannotRun
from recon_props.files import read_text

if TYPE_CHECKING:
    from recon_props.project.markdown import Document


def find_document(name: str, root: Path, output_dir: Path) -> Document | None:
    """The parsed file called `name` in any letter case, or None if the project has none."""
    texts = {
        os.path.relpath(path, root): read_text(path)
        for folder in (root, root / output_dir / "reports")
        if folder.is_dir()
        for path in sorted(folder.iterdir())
        if path.name.lower() == name
    }
    if not texts:
        return None
    (shown, text), *others = texts.items()
    for other, other_text in others:
        if other_text.rstrip() != text.rstrip():
            raise CannotRun(f"{shown} and {other} differ. Remove one, or make them the same.")
    if "\0" in text:  # UTF-16 with no byte-order mark is valid UTF-8, and would hold no rule
        raise CannotRun(f"{shown}:1: this is not UTF-8. Save the file as UTF-8.")

    from recon_props.project.markdown import parse  # most projects never pay for the parser

    return parse(shown, text)
