"""Builds HTML in which everything is text unless this module made it."""

from __future__ import annotations

from collections.abc import Sequence
from html import escape


class Html(str):
    """Markup that is safe to put into a page as it is."""


Content = str | Sequence[str]


def tag(name: str, /, *children: Content, **attributes: object) -> Html:
    """`data_row` becomes `data-row`, and `class_` becomes `class`."""
    given = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"'
        for key, value in attributes.items()
        if value != ""
    )
    parts = (part for child in children for part in ([child] if isinstance(child, str) else child))
    inside = "".join(
        part if isinstance(part, Html) else escape(part, quote=False) for part in parts
    )
    return Html(f"<{name}{given}>" if name == "meta" else f"<{name}{given}>{inside}</{name}>")
