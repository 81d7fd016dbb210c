"""The precondition that business-rules.md is free of vague rules."""

import re
from collections.abc import Iterable

from recon_props.errors import CannotRun
from recon_props.project.markdown import Document
from recon_props.project.statements import Statement

_COUNT = re.compile(r"ambiguity[\W_]filtered[*_`\s]*[:|=][*_`\s]*(?P<count>[^\s*_`|]*)", re.I)
_VAGUE = {
    "Give a number": r"approx(?:imately|\.)?|roughly|more or less|or so(?! that)|several|a few"
    r"|(?:about|around|nearly|almost|close to|circa)(?= [$€£]?\d| zero\b)|(?<!~)~ ?[$€£]?\d+"
    r"|(?<!how )(?<!as )many(?!-)|a lot of|(?:un)?reasonabl[ey]|excessive(?:ly)?"
    r"|too (?:large|small|high|low|much|long|often)",
    "Give a time": r"quickly|promptly|rapidly|shortly|as soon as possible|(?<!as )soon|asap|timely"
    r"|eventually|regularly|periodically|frequently|occasionally|in due course|fast(?![- ]\w)",
    "Say when": r"(?:as|if|when|where|whenever|wherever) "
    r"(?:needed|necessary|appropriate|applicable|possible|feasible|practical)"
    r"|as required(?! by)|usually|typically|generally|ideally|sometimes|in (?:most|some) cases",
    "Name each case": r"etc\.?|et cetera|and so (?:on|forth)|and the like|various|tbd"
    r"|(?:some|certain|(?<!at )(?<!the )most) (?:accounts|transactions|transfers|users|customers)",
}
#: "Large transfers (over 10,000)" is exact; with no number it is not.
_SIZE = (
    r"(?:large|small|big|high|low|significant) (?:amount|transfer|transaction|payment|balance)s?"
)


def require_unambiguous(document: Document, rules: Iterable[Statement]) -> None:
    for line, text in enumerate(document.lines, 1):
        match = _COUNT.search(text)
        if match and not re.fullmatch(r"(?:0+|none|zero)[.,;]?", match["count"], re.I):
            raise CannotRun(
                f"{document.where(line)}: Ambiguity-filtered is {match['count'] or 'empty'}, so "
                "rules may have been left out as too vague. Make them exact, then set it to 0."
            )
    for rule in rules:
        sized = {} if re.search(r"\d", rule.sentence) else {"Give a limit": _SIZE}
        for advice, words in (_VAGUE | sized).items():
            if match := re.search(rf"(?<![\w-])(?:{words})(?!\w)", rule.sentence, re.I):
                raise CannotRun(
                    f'{rule.where}: {rule.id} says "{match[0]}", which is ambiguous and cannot '
                    f"be checked.\n{advice}, or remove the rule."
                )
