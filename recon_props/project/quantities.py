"""Reads the numbers in a sentence, with their currencies and units."""

import re
from dataclasses import dataclass
from decimal import Decimal

from recon_props.ledger.spec import LedgerSpec


class Unread(Exception):
    """The sentence is not wholly understood. The message says why, for "Rules not checked"."""

    def __init__(self, why: str = "it is not a bound in a wording that is understood") -> None:
        super().__init__(why)


@dataclass(frozen=True)
class Quantity:
    value: Decimal
    currency: str | None
    unit: str | None  # "legs" or "places"


_WORDS = {
    word: value
    for value, word in enumerate(
        re.findall(r"\w+", "zero one two three four five six seven eight nine ten eleven twelve")
    )
} | {"fifteen": 15, "twenty": 20, "thirty": 30, "forty": 40, "fifty": 50}
_SCALES = {"hundred": 2, "k": 3, "thousand": 3, "million": 6, "billion": 9}
_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD")
#: A symbol stands for whichever one of its currencies the ledger has.
_SYMBOLS = {
    **dict.fromkeys(("$", "dollar", "dollars"), _DOLLARS),
    **dict.fromkeys(("€", "euro", "euros"), ("EUR",)),
    **dict.fromkeys(("£", "pound", "pounds"), ("GBP",)),
    "¥": ("JPY", "CNY"),
    "yen": ("JPY",),
    "us$": ("USD",),
    **{code.lower(): (code,) for code in (*_DOLLARS, "EUR", "GBP", "JPY", "CNY", "CHF", "KWD")},
}
PLACES = (
    r"(?:decimal (?:places?|digits?)|decimals?|fraction(?:al)? digits?"
    r"|digits? after the decimal(?: point)?)"
)


def currency_pattern(spec: LedgerSpec) -> str:
    names = sorted({*_SYMBOLS, *map(str.lower, spec.currencies)}, key=len, reverse=True)
    return f"(?:{'|'.join(map(re.escape, names))})"


def currency_named(word: str, spec: LedgerSpec) -> str:
    meant = {word.upper(), *_SYMBOLS.get(word, ())}
    codes = [code for code in spec.currencies if code.upper() in meant]
    if len(codes) > 1:
        raise Unread(f"{word} could be {' or '.join(codes)}")
    if not codes:
        raise Unread(f"the ledger declares no currency {_SYMBOLS[word][0]}")
    return codes[0]


def extract(words: str, spec: LedgerSpec) -> tuple[str, list[Quantity]]:
    """The lower-case sentence with a # for each quantity, and the quantities in order."""
    money = currency_pattern(spec)
    pattern = (
        rf"(?<![\w.,-])(?P<minus>-|minus |negative )?(?:(?P<before>{money}) ?(?P<inner>-)?)?"
        rf"(?P<number>[1-9]\d{{0,2}}(?:,\d{{3}})+(?:\.\d+)?|\d+(?:\.\d+)?|{'|'.join(_WORDS)})"
        rf"(?: ?(?P<scale>{'|'.join(_SCALES)}))?"
        rf"(?: ?(?P<after>{money}))?(?: (?P<legs>legs?)| (?P<places>{PLACES}))?(?![\w-]|[.,]\d)"
    )
    found = [_quantity(match, spec) for match in re.finditer(pattern, words)]
    return re.sub(pattern, "#", words), found


def _quantity(match: re.Match[str], spec: LedgerSpec) -> Quantity:
    number, before, after = match["number"], match["before"], match["after"]
    if before == "$" and after and after.upper() in _DOLLARS:
        before = None
    currencies = {currency_named(word, spec) for word in (before, after) if word}
    if len(currencies) > 1:
        raise Unread
    places = max(spec.currencies[code] for code in currencies or spec.currencies)
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", number) and places < 3:
        raise Unread(f"the point in {number} could mark decimals or thousands")
    digits = str(_WORDS.get(number, number)).replace(",", "")
    sign = "-" if match["minus"] or match["inner"] else ""
    value = Decimal(f"{sign}{digits}E{_SCALES.get(match['scale'], 0)}")
    unit = next((unit for unit in ("legs", "places") if match[unit]), None)
    return Quantity(Decimal(f"{value:f}"), next(iter(currencies), None), unit)
