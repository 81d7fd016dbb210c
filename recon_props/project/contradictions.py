"""Finds the canonical invariant that a local rule would loosen."""

import re
from collections.abc import Callable

from recon_props.ledger.bounds import Bound
from recon_props.ledger.spec import STANDARD_SIDES, LedgerSpec
from recon_props.project.subjects import type_pattern

#: Patterns that look across a clause are quadratic, so a clause is read this far.
_LONGEST = 500
_CONDITION = r"\b(?:when|whenever|if|unless|while)\b[^,;]*"
_BETWEEN_CLAUSES = (
    r"[;:]|\. |\bbut\b|\band (?=must|shall|may|can|never|not)"
    r"|(?=, (?:not|never)\b|\brather than\b|\binstead of\b|\bwithout\b)"
)
_FORBIDS = (
    r"\b(?:not|never|no|none|neither|nor|cannot|without|rather than|instead of|invalid|errors?$"
    r"|(?:reject|refus|forbid|prohibit|disallow|prevent|avoid|declin|discard)\w*|banned)\b|n't\b"
)
_MAY = r"\b(?:may|can|allow(?:s|ed)?|permit(?:s|ted)?|accept(?:s|ed|able)?|tolerate[sd]?)\b"
_NEED_NOT = r"(?:need not|needn't|(?:do|does) not (?:need|have) to|(?:is|are) not required to)"
_SOME = (
    r"(?:[$€£±]|\+/-)?(?:(?=[\d.,]*[1-9])\d[\d.,]*+|(?:an?|one|two|five) (?:cent|penny|minor))"
    r"(?! ?(?:ms|s|milliseconds?|seconds?|minutes?|hours?|days?|business|legs?)\b)"
)


def loosened(sentence: str, bound: Bound | None, spec: LedgerSpec) -> str | None:
    """The id of the canonical invariant that the rule contradicts, if any."""
    if bound is not None:
        return "LEDGER-NON-NEGATIVE-BALANCE" if _below_floor(bound, spec) else None
    words = re.sub(_CONDITION, "", sentence.lower())
    words = re.sub(r"\bno (?:more|greater) than\b", "at most", words)
    for clause in re.split(_BETWEEN_CLAUSES, words):
        for name, loosens in _CANONICAL.items():
            if loosens(clause[:_LONGEST], spec):
                return name
    return None


def _below_floor(bound: Bound, spec: LedgerSpec) -> bool:
    if bound.subject != "balance" or bound.lower is None or spec.overdraft:
        return False
    names = [bound.account_type] if bound.account_type else spec.account_types
    return any(bound.lower < -spec.account_types[name].credit_limit for name in names)


def _has(clause: str, *patterns: str) -> bool:
    return all(re.search(pattern, clause) for pattern in patterns)


def _affirms(clause: str, *patterns: str) -> bool:
    return _has(clause, *patterns) and not _has(clause, _FORBIDS)


def _allows_tolerance(clause: str, spec: LedgerSpec) -> bool:
    sides = r"\bdebits?\b.*\bcredits?\b|\bcredits?\b.*\bdebits?\b|double[- ]entry"
    posting = r"\b(?:transactions?|entry|entries|postings?|legs|journals?)\b"
    uneven = r"\b(?:unbalanced|imbalanced?s?|out of balance)\b"
    apart = r"\b(?:differ|differences?|mismatch|discrepancy|tolerance|off by|deviate)\b"
    within = rf"\b(?:equals?|balance[sd]?|match|agree|sum|net)\b.*\bwithin (?:\w+ ){{0,3}}?{_SOME}"
    limit = r"\b(?:by|of|than|exceed(?:ing)?|to|most|within|under|below|over|is)"
    about_balancing = _has(clause, sides) or _has(clause, posting, uneven)
    return (
        # "Must not differ by more than 0.01" forbids much, and still allows a cent.
        (about_balancing and _has(clause, rf"(?:{apart}|{uneven}).*{limit} {_SOME}(?! or more)"))
        or (about_balancing and _has(clause, rf"{_SOME} tolerance"))
        or (about_balancing and _affirms(clause, _MAY, f"{apart}|{uneven}"))
        or _has(clause, sides, within)
        or _has(clause, rf"{posting} (?:must|shall|should|may) (?=balance|sum|net){within}")
        or _has(clause, f"{sides}|{posting}", rf"{_NEED_NOT} (?:be )?(?:balance|equal|match)")
    )


def _exempts_accounts(clause: str, spec: LedgerSpec) -> bool:
    law = r"\bconserv|zero[- ]sum|trial balance|sum of all (?:account )?balances"
    exempt = r"\b(?:exempt\w*|exclu[ds]\w*|except|ignore[sd]?|omit\w*|left out|outside|skip\w*)\b"
    spared = rf"{_NEED_NOT}|\bnot (?:apply|subject|be (?:counted|included)|counted|included)\b"
    makes = r"(?:create|mint|destroy) money|money (?:may|can) be (?:created|minted|destroyed)"
    return (
        _affirms(clause, law, exempt) or _has(clause, law, spared) or _affirms(clause, _MAY, makes)
    )


def _flips_side(clause: str, spec: LedgerSpec) -> bool:
    flipped = r"\b(?:revers|flipp?|invert|swapp?)(?:e|ed|es|s)?\b|\bopposite\b"
    if _affirms(clause, r"sign convention|normal (?:side|balance)", flipped) and not _has(
        clause, r"\b(?:leg|reversal|posting|entry)"
    ):
        return True
    sides = STANDARD_SIDES | {name: kind.normal_side for name, kind in spec.account_types.items()}
    filler = r"(?:(?:must|shall|should|may|can|will|always|the|an?|any|each|every|its|their) )*"
    up, down = r"(?:increase|raise)[sd]?", r"(?:decrease|lower|reduce)[sd]?"
    for name, side in sides.items():
        kind = rf"\b{type_pattern(name)}(?:'s)?(?: accounts?(?:'s)?)?(?: balances?)?"
        wrong = "debit" if side == "credit" else "credit"
        claims = [
            rf"{kind} {filler}(?:is|are|be|have|has|carry) (?:treated as )?{filler}"
            rf"(?:{wrong}[- ]normal|normal (?:side of )?{wrong})",
            rf"normal (?:side|balance) (?:of|for) {filler}{kind} {filler}(?:is|be) {wrong}",
            rf"{kind} normal (?:side|balance) {filler}(?:is|be) {wrong}",
        ]
        for leg, change in ((wrong, up), (side, down)):
            claims += [
                rf"\b{leg}s? {filler}{change} {filler}(?:balances? of {filler})?{kind}"
                r"(?= *(?:$|[,.]|and\b|by\b))",
                rf"\b{leg}(?:s?(?: legs?)? (?:to|on|of)|ing) {filler}{kind} {filler}{change} "
                rf"{filler}(?:balance|it\b)",
                rf"{kind} {filler}(?:is |are |be )?{change} (?:on|with|by) {filler}{leg}s?\b",
            ]
        if _affirms(clause, "|".join(claims)):
            return True
    return False


def _allows_floats(clause: str, spec: LedgerSpec) -> bool:
    # A "float" is also a sum of cash kept on hand, so the word alone is not enough.
    kind = r"(?:floats?(?:32|64)?|floating[- ]point|doubles|double[- ]precision|ieee[- ]?754)\b"
    money = r"\b(?:amounts?|balances?|money|monetary|prices?)\b"
    kept = rf"\b(?:as|be|are|uses?|using|in|accept|allow) (?:a |binary )*{kind}(?! account| pool)"
    allowed = rf"^\W*{kind}(?: \w+)? (?:(?:is|are) (?:allowed|permitted|acceptable)|(?:may|can) be)"
    for_else = _has(clause, r"\bfor\b") and not _has(clause, money)
    converted = _has(clause, r"\b(?:convert|display|chart|plot)")
    return not converted and (
        _affirms(clause, money, kept) or (_affirms(clause, allowed) and not for_else)
    )


def _allows_overdraft(clause: str, spec: LedgerSpec) -> bool:
    negative = (
        r"\b(?:go|be|become|fall|drop|dip|run)(?: \w+)? (?:negative|overdrawn|(?:below|under) "
        r"\$?(?:zero|0(?:\.0+)?(?![.,]?\d)))|\bnegative (?:\w+ )?balances?|\boverdraw\b"
        r"|\b(?:go|fall|drop) (?:down )?(?:to|as low as|below) (?:-|\$-|minus )"
        r"|(?:allow|permit|have|into|use)s? (?:an? )?overdrafts?\b(?! fee)"
        r"|\boverdrafts? (?:\S+ ){0,4}?(?:is|are) (?:allowed|permitted)"
    )
    if spec.overdraft or not _affirms(clause, _MAY, negative):
        return False
    named = [
        kind
        for name, kind in spec.account_types.items()
        if _has(clause, rf"\b{type_pattern(name)}\b")
    ]
    if named:
        return not all(kind.credit_limit for kind in named)
    credit_line = r"\bcredit[- ](?:line|limit|card|account)|lines? of credit|\bfunder\b"
    return _has(clause, r"balance|account|wallet|overdra") and not _has(clause, credit_line)


def _allows_other_clocks(clause: str, spec: LedgerSpec) -> bool:
    whose = r"(?:client|caller|device|browser|user|local)"
    clock = (
        rf"\b{whose}(?:'s)?(?:[- ](?:side|supplied|provided|generated|local|own|system|machine"
        rf"|server|wall))*[- ](?:time ?stamps?|clocks?|time)\b"
        rf"|\btime ?stamps?\b.*\b(?:(?:supplied|provided|set|generated|chosen) by|(?:come|taken) "
        rf"from) (?:the |an? )?{whose}"
        rf"|\b{whose}s? (?:may|can) (?:set|supply|provide|choose) (?:\w+ ){{0,2}}time ?stamp"
    )
    stamping = r"stamp|\bentry\b|\bentries\b|posting|transaction|recorded"
    used = (
        rf"{_MAY}|\b(?:use[sd]?|using|from|stamped|timestamped|recorded|trust\w*|be (?:in|the))\b"
    )
    # A clock that is only shown, or that sets a cut-off, stamps nothing.
    aside = r"\b(?:display|show|render|print|metadata|memo|ignor|overwrit|replac|cut-?off)|\d:?\d"
    return _affirms(clause, clock, stamping, used) and not _has(clause, aside)


_CANONICAL: dict[str, Callable[[str, LedgerSpec], bool]] = {
    "LEDGER-DOUBLE-ENTRY": _allows_tolerance,
    "LEDGER-CONSERVATION": _exempts_accounts,
    "LEDGER-SIGN-CONVENTION": _flips_side,
    "LEDGER-MONETARY-PRECISION": _allows_floats,
    "LEDGER-NON-NEGATIVE-BALANCE": _allows_overdraft,
    "LEDGER-AUTHORITATIVE-TIME": _allows_other_clocks,
}
