"""Points out names that a spreadsheet or a careless export may have made two of."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable

# Spaces and points, the zeros of 007, and the ending of 7.0.
_NOISE = re.compile(r"\.0+(?=:|$)|(?<=:)0+(?=[0-9])|[\s.]")


def lookalikes(names: Iterable[str]) -> dict[str, str]:
    """For each name that has one, another that differs only in such ways or in letter case."""
    groups = defaultdict(set)
    for name in names:
        groups[_NOISE.sub("", unicodedata.normalize("NFKC", name).casefold())].add(name)
    return {
        name: min(group - {name}) for group in groups.values() if len(group) > 1 for name in group
    }
