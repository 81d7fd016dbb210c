"""Reads a sentence as a bound. Every word must be accounted for, or it is not read at all."""

import re
from collections.abc import Iterator
from dataclasses import replace

from recon_props.ledger.bounds import Bound, Subject
from recon_props.ledger.spec import LedgerSpec
from recon_props.project.quantities import Quantity, Unread, extract
from recon_props.project.subjects import Topic, read_topic

#: No bound takes this many characters, and the patterns below backtrack.
_LONGEST = 300

_MUST = r"(?:must|shall|should|will|has to|have to|needs? to|(?:is|are) required to)"
_SYSTEM = rf"(?:the )?(?:system|ledger) {_MUST}"
_CONDITION = r"\b(when|whenever|if|unless|except|while|until|after(?! the decimal)|before|during)\b"
_SIGNS = {
    ">=": r"at least|(?:greater|more) than or equal to|equal to or (?:greater|more) than"
    r"|at or above|no (?:less|fewer|lower|smaller) than|a minimum of|>=|≥",
    "<=": r"at most|less than or equal to|equal to or less than|at or below|up to|a maximum of"
    r"|no (?:more|greater|higher|larger|bigger) than|capped at|limited to|<=|≤",
    ">": r"(?:strictly )?(?:(?:more|greater|higher|larger|bigger) than|above)"
    r"|over|beyond|in excess of|>",
    "<": r"(?:strictly )?(?:(?:less|fewer|lower|smaller) than|below)|under|beneath|<",
    "=": r"exactly|equal to|==?",
}
_ANY_SIGN = "|".join(_SIGNS.values())
_OPPOSITE = {">": "<=", ">=": "<", "<": ">=", "<=": ">"}
_STAYS = r"stay|remain|be kept|keep|maintain"
_MOVES = r"go|fall|drop|dip|rise|grow|become"
#: To "drop more than 100" is to change by that much, wherever the balance ends.
_A_CHANGE = (
    r"\b(?:fall|drop|dip) (?!below|beneath|under|lower)"
    r"|\b(?:rise|grow) (?!above|beyond|higher)"
)
_HOLDS = r"have|hold|contain|carry|consist of|use|include"
_VERB = rf"{_STAYS}|{_MOVES}|{_HOLDS}|be for|be"

#: Spellings of one thing, made alike before the quantities are taken out.
_SPELLINGS = (
    (r"(?<=\w)'s\b|(?<=s)'(?= )|^\"|[\".! ]+$", ""),
    (r",? \b(?:at (?:all times|any (?:time|point))|always|ever)\b", ""),
    (r"\b(?:cannot|can't|mustn't|shouldn't|(?:may|can|does|do) (?:not|never))\b", "must not"),
    (r"\b(?:is|are) (?:not|never) (?:allowed|permitted) to\b", "must not"),
    (rf"\b{_MUST} (?:not|never)\b", "must not"),
    (rf"\b{_MUST}\b", "must"),
    (r"(?<=\d) \(([a-z]{3})\)", r" \1"),
    (r"\b(\w+) or (more|fewer|less) (legs|decimal places|decimals)$", r"\1 \3 or \2"),
    (r" ?(>=|<=|==|[<>=≥≤]) ?", r" \1 "),
    (r"\bnon-? ?negative$|\bzero or positive$", "at least 0"),
    (r"\b(?:have|carry) a (positive|negative) balance$", r"have a balance \1"),
    (r"\b(?:be|go|become) overdrawn$", "go below 0"),
    (r"\b(?:strictly )?positive$", "above 0"),
    (r"\bnegative$", "below 0"),
    (r"\bbe (?:an? )?(?:whole numbers?|integers?)$", "have at most 0 decimals"),
)
_REFUSED = (
    r"(?:must be (?:rejected|refused|declined)"
    r"|(?:is|are) (?:not allowed|not permitted|forbidden|prohibited))"
)
_WITH = r"(?:(?:of|for|with|that (?:is|are|has|have)|that) )?"
#: Other shapes of sentence, each turned into `SUBJECT must [not] VERB LIMITS`.
_SHAPES = (
    (rf"^{_SYSTEM} (?:ensure|guarantee|enforce|require)(?: that)? ", ""),
    (r"\bexceed(?:s|ing)? #", "be above #"),
    (r"# or (?:more|greater|higher|above)\b(?! than| #)", "at least #"),
    (r"# or (?:less|fewer|lower|below)\b(?! than| #)", "at most #"),
    (r"\b(and|but) not (?=(?:more|less|fewer|greater) than #)", r"\1 no "),
    (rf"^{_SYSTEM} keep (.+?) ((?:{_ANY_SIGN}|between) #.*)", r"\1 must stay \2"),
    (rf"^{_SYSTEM} (?:limit|cap) (.+?) (?:to|at) (?:at most )?#$", r"\1 must be at most #"),
    (rf"^{_SYSTEM} prevent (.+?) from (?:going|falling|dropping|being|be) ", r"\1 must not be "),
    (rf"^({_SYSTEM} (?:reject|refuse) .+?) whose amount (?:is|be) ", r"\1 amount of "),
    (r"^(at most|no more than) # (?:(?:is|are) allowed )?per (.+)", r"\2 must be \1 #"),
    (rf"^{_SYSTEM} not (?:allow|permit|let) (.+?) (?:to )?((?:{_VERB}) .+)", r"\1 must not \2"),
    (
        rf"^{_SYSTEM} (?:reject|refuse|decline|not accept|not allow) (.+?) {_WITH}(?:be )?"
        rf"((?:{_ANY_SIGN}) #)$",
        r"\1 must not be \2",
    ),
    (rf"^(?!no )(.+?) {_WITH}(?:be )?((?:{_ANY_SIGN}) #) {_REFUSED}$", r"\1 must not be \2"),
    (r"^no (.+?) (?:must|may|can|(?:is|are) (?:allowed|permitted) to) ", r"\1 must not "),
    (r"^(?:the )?min(?:imum)? (.+?)(?: is| must be|:| =) #$", r"\1 must be at least #"),
    (r"^(?:the )?max(?:imum)? (.+?)(?: is| must be|:| =) #$", r"\1 must be at most #"),
    (r"\ba minimum balance of #", "a balance of at least #"),
    (r"\ba maximum balance of #", "a balance of at most #"),
    (r"^(.+?) (must (?:not )?)(?:have|hold|carry) a balance(?: of)? ", r"\1 balance \2be "),
    (r"^(.+?) must (?:keep|maintain) a balance(?: of)? ", r"\1 balance must be "),
    (r"^(.+?) (must (?:not )?)have an amount(?: of)? ", r"\1 amount \2be "),
    (rf" (?:may|can)(?: only)? ({_HOLDS}|be) (?=at most|up to|no more than)", r" must \1 "),
    (r"^((?:(?! must ).)+?) (?:is|are) (?:not|never) ", r"\1 must not be "),
    (r"^((?:(?! must ).)+?) (?:is|are) ", r"\1 must be "),
    (r"^((?:(?! must ).)+?) never (go|fall|drop|be)e?s? ", r"\1 must not \2 "),
    (r"^((?:(?! must | or ).)+?) (?=[<>≥≤])", r"\1 must be "),
    (
        r"\b(?:between # and|from # to) #(?:,? inclusive| \(inclusive\))?",
        "at least # and at most #",
    ),
)


def read_bound(rule_id: str, text: str, sentence: str, spec: LedgerSpec) -> Bound:
    """The bound that `sentence` states. Raises `Unread` if it says anything else, or more."""
    if len(sentence) > _LONGEST or "#" in sentence:
        raise Unread
    words = _rewrite(sentence.lower(), _SPELLINGS)
    if condition := re.search(_CONDITION, words):
        raise Unread(f"it has a condition ({condition[1].upper()})")
    shape, quantities = extract(words, spec)
    phrase, must, predicates = _rewrite(shape, _SHAPES).partition(" must ")
    if not must or "#" in phrase:
        raise Unread
    verbs, signs = zip(*_limits(predicates), strict=True)
    topic = read_topic(phrase, spec)
    subject = _subject(topic, set(verbs), quantities)
    currencies = {topic.currency, *(each.currency for each in quantities)} - {None}
    if len(currencies) > 1 or (currencies and subject == "legs"):
        raise Unread
    currency = next(iter(currencies), None)
    bound = Bound(rule_id, text, subject, account_type=topic.account_type, currency=currency)
    for sign, quantity in zip(signs, quantities, strict=True):
        bound = _limited(bound, sign, quantity)
    if subject == "places" and bound.lower is not None:
        raise Unread("places are counted by value, so only an upper limit on them can be checked")
    return bound


def _rewrite(words: str, rules: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in rules:
        words = re.sub(pattern, replacement, words)
    return words


def _limits(predicates: str) -> Iterator[tuple[str, str]]:
    """For each quantity in turn, its verb and how a value that keeps the rule compares with it."""
    for predicate in re.split(r",? (?:and|but) must |,? (?:and|but) (?=not )", predicates):
        if re.search(_A_CHANGE, predicate):
            raise Unread
        negated = predicate.startswith("not ")
        # Not to stay below a limit, or to fall below it, says what happens in the end: no bound.
        verbs = rf"(?:{_MOVES if negated else _STAYS}|{_HOLDS}|move|be for|be)"
        verb = None
        for part in re.split(r",? n?or " if negated else r",? (?:and|but) ", _signed(predicate)):
            match = re.fullmatch(rf"(?:({verbs}) )?(?:([<>]=?|=) )?#", part)
            if not match or not (verb := match[1] or verb):
                raise Unread
            sign = match[2] or "="
            if negated and sign == "=":
                raise Unread
            yield verb, _OPPOSITE[sign] if negated else sign


def _signed(predicate: str) -> str:
    predicate = predicate.removeprefix("not ")
    for sign, wordings in _SIGNS.items():
        predicate = re.sub(rf"(?<!\S)(?:{wordings}) #", f"{sign} #", predicate)
    return predicate


def _subject(topic: Topic, verbs: set[str], quantities: list[Quantity]) -> Subject:
    units = {each.unit for each in quantities}
    if len(units - {None}) > 1 or (units != {None} and quantities[-1].unit is None):
        raise Unread
    unit, kind = quantities[-1].unit, topic.kind
    whole = all(each.value >= 0 and each.value == int(each.value) for each in quantities)
    counted = whole and not any(each.currency for each in quantities)
    if counted and (unit or kind) == "legs" and kind in ("legs", "transaction"):
        return "legs"
    has_places = kind in ("places", "amount", "transaction", "balance") and not topic.account_type
    if counted and has_places and (unit or kind) == "places":
        return "places"
    if unit is None:
        of_size = verbs <= {"be", "be for", "move"}
        if kind == "amount" or (kind in ("transaction", "transfer") and of_size):
            return "amount"
        # "An expense must not exceed 500" may be about a payment: only these verbs mean a balance.
        of_balance = all(re.fullmatch(rf"hold|{_MOVES}|{_STAYS}", verb) for verb in verbs)
        if (kind == "balance" and "move" not in verbs) or (
            kind in ("account", "type") and of_balance
        ):
            return "balance"
    raise Unread


def _limited(bound: Bound, sign: str, quantity: Quantity) -> Bound:
    if sign == "=" and bound.subject in ("balance", "amount"):
        raise Unread
    if not sign.startswith("<"):
        if bound.lower is not None:
            raise Unread
        bound = replace(bound, lower=quantity.value, lower_strict=sign == ">")
    if not sign.startswith(">"):
        if bound.upper is not None:
            raise Unread
        bound = replace(bound, upper=quantity.value, upper_strict=sign == "<")
    return bound
