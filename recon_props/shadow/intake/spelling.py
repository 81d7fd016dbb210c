"""Reads numbers as spreadsheets and people write them, and refuses those with two readings."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property

from recon_props.shadow.intake.pieces import Uncuttable

_PLAIN = re.compile(r"[-+]?[0-9]+(?:\.(?:[0-9]{1,2}|[0-9]{4,}))?")
_EXPONENT = re.compile(r"[0-9]+(?:[.,][0-9]+)?[eE]([-+]?[0-9]{1,4})")
_SIGNED = re.compile(
    r"\((?P<bracketed>.+)\)|-(?P<leading>.+)|(?P<trailing>.+)-|\+?(?P<positive>.+)"
)
#: Typeset minus signs, and the spaces and apostrophes that group thousands.
_TYPESET = str.maketrans("\u2212\u2013\u00a0\u202f\u2009'\u2019", "--     ")
#: For each decimal mark: groups of three, the Indian groups of two, or no groups.
_STYLES = {
    mark: re.compile(
        rf"(?:[1-9][0-9]{{0,2}}(?:[{group} ][0-9]{{3}})+"
        rf"|[1-9][0-9]?(?:[{group} ][0-9]{{2}})+[{group} ][0-9]{{3}}"
        rf"|[0-9]+|(?=[{mark}][0-9]))(?:[{mark}][0-9]*)?"
    )
    for mark, group in ((".", ","), (",", "."))
}
#: A spreadsheet shows a number of 12 digits or more as 1.23457E+11, and saves what it shows.
_CUT_SHORT = 11


def _readings(text: str) -> dict[str, str]:
    """What `text` means under each decimal mark that can make sense of it."""
    bare = "".join(c for c in text.translate(_TYPESET) if unicodedata.category(c) != "Sc")
    signed = _SIGNED.fullmatch(bare.strip())
    if not signed or not signed.lastgroup:
        return {}
    sign = "" if signed.lastgroup == "positive" else "-"
    digits = signed[signed.lastgroup].strip()
    if scientific := _EXPONENT.fullmatch(digits):
        if int(scientific[1]) >= _CUT_SHORT:
            raise ValueError(
                "which a spreadsheet may have cut short. Format the column to show every digit"
            )
        return dict.fromkeys(_STYLES, sign + digits.replace(",", "."))
    return {
        mark: sign + re.sub(f"[^0-9{mark}]", "", digits).replace(",", ".")
        for mark, style in _STYLES.items()
        if style.fullmatch(digits)
    }


class Numbers:
    """The numbers of one file. `1,234` is read only if the file's others show its decimal mark."""

    def __init__(self, every: Callable[[], Iterable[str]], delimiter: str) -> None:
        self._every = every
        self._delimiter = delimiter

    def read(self, text: str) -> str:
        """The number as SQL reads it. What is no number is left for the rules to name."""
        if not text or _PLAIN.fullmatch(text):
            return text
        return self._choose(text, _readings(text))

    def read_in_piece(self, text: str) -> str:
        """As `read`, where DuckDB reads other pieces of the file and takes `1.234` as it stands.

        That is right unless a number shows a decimal comma, and any such number comes here.
        """
        if self._delimiter == ";" or not text or _PLAIN.fullmatch(text):
            return self.read(text)  # with semicolons, DuckDB leaves `1.234` to us
        readings = _readings(text)
        if list(readings) == [","]:
            raise Uncuttable
        return readings["."] if readings and "." in text else self._choose(text, readings)

    def _choose(self, text: str, readings: dict[str, str]) -> str:
        if len(set(readings.values())) < 2:
            return next(iter(readings.values()), text)
        if len(self._marks) == 1:
            return readings[self._marks[0]]
        # Semicolons are the sign of a locale in which a point groups thousands.
        if not self._marks and "." in text and self._delimiter != ";":
            return readings["."]
        raise ValueError(
            f"which could be {readings['.']} or {readings[',']}. "
            "Save the numbers without thousands separators, or with another number of decimals"
        )

    @cached_property
    def _marks(self) -> list[str]:
        marks: set[str] = set()
        for text in self._every():
            if _PLAIN.fullmatch(text):
                marks.update("." * ("." in text))
            elif "e" not in text.lower() and len(readings := _readings(text)) == 1:
                marks.update(readings)
        return sorted(marks)
