"""The phrase with which every input file's reader answers an unknown name."""

from collections.abc import Iterable
from difflib import get_close_matches


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or else all of them."""
    names = {each.casefold(): each for each in known}
    if nearest := get_close_matches(str(name).casefold(), names, n=1):
        return f"Did you mean {names[nearest[0]]!r}?"
    return f"Use one of: {', '.join(names.values())}."
