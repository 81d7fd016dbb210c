"""Reads what a sentence is about: which balances, or what of a transaction."""

import re
from dataclasses import dataclass

from recon_props.ledger.spec import LedgerSpec
from recon_props.project.quantities import PLACES, Unread, currency_named, currency_pattern

_THE = r"(?:(?:the|an?|any|each|every|all) )?(?:(?:single|individual) )?"
_POSTING = r"(?:(?:ledger |journal )?(?:transactions?|entry|entries)|postings?)"
_MOVE = rf"(?:{_POSTING}|transfers?)"
_AMOUNT = (
    rf"(?:{_MOVE} (?:amounts?|values?)|(?:amounts?|values?) (?:of|per|in|for) {_THE}{_MOVE}"
    rf"|total (?:amount|value) of (?:an?|any|each) (?:single )?{_MOVE}"
    r"|(?:monetary |money )?amounts?|monetary values?)"
)
#: The first that matches the whole phrase says what kind of thing it is.
_KINDS = (
    ("legs", rf"(?:number of legs|leg count|legs(?= per))(?: (?:in|of|per) {_THE}{_POSTING})?"),
    ("legs", rf"{_POSTING} (?:leg count|number of legs)"),
    ("places", rf"(?:(?:number of )?{PLACES}|precision)(?: (?:in|of|for) {_THE}{_AMOUNT})?"),
    ("places", rf"{_AMOUNT} precision"),
    ("amount", _AMOUNT),
    ("transaction", _POSTING),
    ("transfer", _MOVE),
    ("balance", r"balances? (?:of|in|on|for|per) (?P<owner>.+)"),
    ("balance", r"(?:(?P<owner>.+) )?balances?"),
    ("account", r"(?P<owner>(?:.+ )?accounts?(?: of type .+)?)"),
    ("type", r"(?P<owner>.+)"),
)


@dataclass(frozen=True)
class Topic:
    kind: str  # one of _KINDS
    account_type: str | None
    currency: str | None


def type_pattern(name: str) -> str:
    """Matches an account type as prose writes it: `credit_card` is also "credit cards"."""
    words = "[ _-]".join(map(re.escape, re.split(r"[ _-]", name.lower())))
    return f"{words[:-1]}(?:ys?|ies)" if words.endswith("y") else f"{words}(?:e?s)?"


def read_topic(phrase: str, spec: LedgerSpec) -> Topic:
    money = currency_pattern(spec)
    phrase = re.sub(f"^{_THE}", "", phrase)
    if re.match(r"(?:balance|amount|value) (?:of|in|for) all ", phrase):
        raise Unread("it could be about each of them or about their sum")
    currency = None
    if match := re.search(rf" in ({money})$|(?<!\S)({money}) ", phrase):
        currency = currency_named(match[1] or match[2], spec)
        phrase = phrase[: match.start()] + phrase[match.end() :]
    for kind, pattern in _KINDS:
        if match := re.fullmatch(pattern, phrase):
            owner = match.groupdict().get("owner") or ""
            return Topic(kind, _account_type(owner, spec, sure=kind != "type"), currency)
    raise Unread


def _account_type(owner: str, spec: LedgerSpec, sure: bool) -> str | None:
    owner = re.sub(f"^{_THE}", "", owner)
    name = re.sub(r"^accounts? of type |(?:^| )accounts?$", "", owner)
    if not name:
        return None
    exact = [known for known in spec.account_types if known.lower() in (name, owner)]
    alike = [
        known
        for known in spec.account_types
        if any(re.fullmatch(type_pattern(known), each) for each in (name, owner))
    ]
    if len(found := exact or alike) == 1:
        return found[0]
    if sure or " " not in name:
        raise Unread(f"the ledger declares no account type {name!r}")
    raise Unread
