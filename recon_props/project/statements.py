"""Gathers what a rules file says of each id, from its table and from its sections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from recon_props.errors import CannotRun
from recon_props.project.markdown import Document, Fence, Field, Heading, Row, code, plain

#: The labels of columns and fields that hold the sentence, the most exact first.
_SENTENCE = ("normalized", "normalised", "nl statement", "statement", "rule", "text")
_ID_COLUMNS = ("id", "rule id", "invariant id")
_ID = r"\w+(?:[.-]\w+)*"
_USUAL_ID = r"(?:BR-\d|INV-\w)\w*(?:[.-]\w+)*"
_LEADING_ID = re.compile(rf"""(?:[\s|#>*_`"+-]|\d+[.)]|</?\w+>)*+({_USUAL_ID})""", re.I)


@dataclass(frozen=True)
class Statement:
    """One rule or invariant. `text` is as typed, and `sentence` is without its markup."""

    id: str
    where: str
    text: str
    sentence: str
    source: str
    checks: tuple[tuple[str, str], ...]  # each expression, and where it stands


def read_statements(document: Document) -> list[Statement]:
    """Every rule in the file. One that would be passed over is an error."""
    said: dict[str, list[Field]] = {}
    for name, fields in _rows(document):
        if name.upper() in said:
            raise CannotRun(
                f"{document.where(fields[0].line)}: {name} is also the id of the rule at line "
                f"{said[name.upper()][0].line}. Give each rule its own id."
            )
        said[name.upper()] = fields
    in_table = set(said)
    for name, fields in _sections(document, in_table):
        said.setdefault(name.upper(), []).extend(fields)
    _refuse_strays(document, set(said), has_table=bool(in_table))
    return [_statement(document, fields) for fields in said.values()]


def _rows(document: Document) -> Iterator[tuple[str, list[Field]]]:
    for row in document.blocks:
        if not isinstance(row, Row) or not row.cells.keys() & {*_SENTENCE, "class"}:
            continue
        column = next((column for column in _ID_COLUMNS if column in row.cells), None)
        if column is None or not "".join(row.cells.values()).strip("-: "):
            continue
        name = plain(row.cells[column])
        if name.lower() in _ID_COLUMNS:  # the header again
            continue
        if not re.fullmatch(_ID, name):
            raise CannotRun(
                f"{document.where(row.line)}: this row's id is {name!r}. Give one such as BR-0001."
            )
        fields = [Field(row.line, label, value) for label, value in row.cells.items()]
        yield name, [Field(row.line, "#id", name), *fields]


def _sections(document: Document, known: set[str]) -> Iterator[tuple[str, list[Field]]]:
    """Each field under a heading that starts with an id, down to the next heading of its rank."""
    name, level = "", 0
    for block, following in pairwise([*document.blocks, None]):
        if isinstance(block, Heading):
            title = plain(block.text)
            first = match[0] if (match := re.match(_ID, title)) else ""
            if first.upper() in known or re.fullmatch(_USUAL_ID, first, re.I):
                name, level = first, block.level
                title = title.removeprefix(name).lstrip(" :-\u2013\u2014")
                yield name, [Field(block.line, "#id", name), Field(block.line, "#title", title)]
            elif block.level <= level:
                name = ""
        elif isinstance(block, Field):
            if block.label == "check" and not name:
                raise CannotRun(
                    f"{document.where(block.line)}: this Check belongs to no rule. "
                    "Put it under a heading that starts with the rule's id, such as ### BR-0001."
                )
            if block.label == "check" and not block.value and isinstance(following, Fence):
                yield name, [Field(following.line, "check", following.content.strip())]
            elif name:
                yield name, [block]


def _refuse_strays(document: Document, known: set[str], has_table: bool) -> None:
    # Beside a table of rules there may be others: of retired ids, or of the other file's.
    tabled = {block.line for block in document.blocks if isinstance(block, Row) and has_table}
    kinds = {name.partition("-")[0] for name in known}
    for line, text in enumerate(document.lines, 1):
        if line in tabled or not (match := _LEADING_ID.match(text)):
            continue
        name = match[1].upper().rstrip("_")
        if name not in known and (not known or name.partition("-")[0] in kinds):
            raise CannotRun(
                f"{document.where(line)}: {match[1]} is in no table of rules. Put it in a "
                "Markdown table with the columns id and normalized, and |---|---| under them."
            )


def _statement(document: Document, fields: list[Field]) -> Statement:
    def first(*labels: str) -> Field:
        found = (f for label in labels for f in fields if f.label == label and f.value)
        return next(found, Field(fields[0].line, "", ""))

    kind, hyphen, serial = fields[0].value.rpartition("-")
    said = first(*_SENTENCE, "#title")  # a title may leave out a condition, so it is only shown
    text = re.sub(r'^["\u201c]([^"\u201c\u201d]*)["\u201d]\.?$', r"\1", said.value)
    return Statement(
        id=kind.upper() + hyphen + serial,
        where=document.where(said.line),
        text=text,
        sentence="" if said.label == "#title" else plain(text),
        source=plain(first("source").value),
        checks=tuple(
            (code(field.value), document.where(field.line))
            for field in fields
            if field.label == "check" and field.value.strip("-\u2013\u2014 ")
        ),
    )
