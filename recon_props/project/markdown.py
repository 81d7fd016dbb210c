"""Reduces a Markdown file to its headings, fields, table rows and fenced blocks, with lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from recon_props.errors import CannotRun

#: People indent tables and lists by accident far more often than they mean a code block.
_MARKDOWN = MarkdownIt("commonmark").enable("table").disable(["code", "inline"])
_INLINE = MarkdownIt("commonmark")
_TYPOGRAPHY = str.maketrans(
    dict.fromkeys("\u2018\u2019", "'")
    | dict.fromkeys("\u201c\u201d", '"')
    | dict.fromkeys("\u2010\u2011\u2212", "-")
    | dict.fromkeys("\u200b\ufeff", "")
)
_LABEL = re.compile(r"(?P<bold>[*_]{1,2})?(?P<label>\w[\w ()-]{0,40}?)(?:\1 ?:|:\1|:)\s*")
_PIPE = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class Heading:
    line: int
    level: int
    text: str


@dataclass(frozen=True)
class Field:
    """A `Label: value` line, with the lines that continue it. Other prose has no label."""

    line: int
    label: str
    value: str


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, str]  # by the label of the column


@dataclass(frozen=True)
class Fence:
    line: int  # of its first line of content
    language: str
    content: str


Block = Heading | Field | Row | Fence


@dataclass(frozen=True)
class Document:
    """Values are as they were typed, markup and all."""

    name: str
    lines: tuple[str, ...]  # with HTML comments blanked
    blocks: tuple[Block, ...]

    def where(self, line: int) -> str:
        return f"{self.name}:{line}"


def plain(markup: str) -> str:
    """The words that a reader sees, on one line, with a keyboard's quotes and hyphens."""
    words = (
        " " if token.type.endswith("break") or token.content.startswith("<br") else token.content
        for token in _inline(markup)
    )
    return " ".join("".join(words).translate(_TYPOGRAPHY).split())


def code(markup: str) -> str:
    """What stands in the backticks, if `markup` is one code span; else `markup` itself."""
    tokens = [token for token in _inline(markup) if token.content.strip(" .")]
    is_span = [token.type for token in tokens] == ["code_inline"]
    return (tokens[0].content if is_span else markup).translate(_TYPOGRAPHY)


def parse(name: str, text: str) -> Document:
    lines = text.replace("\u00a0", " ").split("\n")
    tokens = _MARKDOWN.parse("\n".join(lines))
    for token in tokens:
        if token.map and token.type == "html_block" and token.content.lstrip().startswith("<!--"):
            start, end = token.map
            lines[start:end] = [""] * (end - start)
    return Document(name, tuple(lines), tuple(_blocks(name, lines, tokens)))


def _inline(markup: str) -> list[Token]:
    return _INLINE.parseInline(markup)[0].children or []


def _label(markup: str) -> str:
    return re.sub(r"[\s_-]+", " ", plain(markup)).strip(" :").lower()


def _blocks(name: str, lines: list[str], tokens: list[Token]) -> Iterator[Block]:
    columns: list[str] = []
    for index, (token, following) in enumerate(pairwise([*tokens, Token("end", "", 0)])):
        line = token.map[0] + 1 if token.map else 0
        if token.type == "heading_open":
            columns = []
            yield Heading(line, int(token.tag[1]), following.content)
        elif token.type == "fence":
            yield Fence(line + 1, token.info.strip().lower().partition(" ")[0], token.content)
        elif token.type == "tr_open" and tokens[index - 1].type == "thead_open":
            columns = [_label(cell) for cell in _cells(lines[line - 1])]
        elif token.type == "tr_open":
            yield _row(name, line, columns, lines[line - 1])
        elif token.type == "paragraph_open" and following.content.startswith("|"):
            # An empty line ends a table for CommonMark, but not for whoever typed it.
            for number, row in enumerate(following.content.split("\n"), line):
                if columns:
                    yield _row(name, number, columns, row)
                else:
                    columns = [_label(cell) for cell in _cells(row)]
        elif token.type == "paragraph_open":
            yield from _fields(line, following.content)


def _cells(row: str) -> list[str]:
    cells = _PIPE.split(row.lstrip("> \t").removeprefix("|"))
    return [cell.strip().replace("\\|", "|") for cell in cells]


def _row(name: str, line: int, columns: list[str], row: str) -> Row:
    """Split here, since the library drops surplus cells and so would cut a rule short."""
    cells = _cells(row)
    width = len(columns) - (not columns[-1])
    if any(cells[width:]):
        raise CannotRun(
            f"{name}:{line}: this row has more cells than the table has columns. "
            "Write a | that belongs to the text as \\|."
        )
    return Row(line, dict(zip(columns, cells, strict=False)))


def _fields(first: int, paragraph: str) -> Iterator[Field]:
    field, parts = Field(first, "", ""), list[str]()
    for number, text in enumerate(map(str.strip, paragraph.split("\n")), first):
        match = _LABEL.match(text)
        label = _label(match["label"]) if match else ""
        # A wrapped sentence may hold a colon too, so past the first line a label must stand out.
        if match and (not parts or match["bold"] or label in ("check", "nl statement", "source")):
            if parts:
                yield replace(field, value=" ".join(parts).strip())
            field, parts = Field(number, label, ""), [text[match.end() :]]
        else:
            parts.append(text)
    yield replace(field, value=" ".join(parts).strip())
