"""What the text of a SQL statement says about its effects, and how it reads in a story."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

#: `SETTING` is whatever no other connection can notice: options, savepoints, the catalog.
READ, LOCK, WRITE, SCHEMA, BEGIN, COMMIT, ROLLBACK, SETTING = (
    *("read", "lock", "write", "schema", "begin", "commit", "rollback", "setting"),
)
#: Characters of a statement that a story shows.
LONGEST = 160

_NOISE = re.compile(
    r"""("[^"]*")|--[^\n]*|/\*.*?\*/"""
    r"""|((?<![\w$])[eE]'(?:[^'\\]|\\.|'')*'|'[^']*(?:''[^']*)*'|\$(\w*)\$.*?\$\3\$"""
    r"""|(?<![\w$])\d+(?:\.\d+)?)""",
    re.DOTALL,
)
_QUOTED = re.compile(r'"[^"]*"')
_VERB = re.compile(r"[\s(]*(\w*)")
_VERBS = {
    **dict.fromkeys(("select", "with", "values", "table", "declare", "fetch", "move"), READ),
    **dict.fromkeys(("create", "alter", "drop"), SCHEMA),
    **dict.fromkeys(("begin", "start"), BEGIN),
    **dict.fromkeys(("commit", "end"), COMMIT),
    **dict.fromkeys(("rollback", "abort"), ROLLBACK),
    **dict.fromkeys(("set", "reset", "show", "pragma", "savepoint", "release", ""), SETTING),
    **dict.fromkeys(("deallocate", "discard", "close", "listen", "unlisten", "prepare"), SETTING),
    "lock": LOCK,
}
_WEIGHT = (SETTING, BEGIN, READ, ROLLBACK, LOCK, COMMIT, WRITE, SCHEMA)
_CHANGES = re.compile(r"\b(?:insert|delete|merge|(?<!for )(?<!key )update)\b")
_LOCKS = re.compile(r"\bfor (?:no key |key )?(?:update|share)\b|advisory_(?:xact_)?lock")
_CATALOG = re.compile(r"\b(?:pg_catalog|pg_type|information_schema|sqlite_master)\b")
_CALLS = re.compile(r"""([\w"]+) ?\(""")
#: Words before a bracket that call nothing that writes. Any other function may.
_HARMLESS_WORDS = """
abs all and any array array_agg as avg between bool_and bool_or by case cast char
clock_timestamp coalesce count current_schema current_setting date_trunc decimal distinct else
except exists extract filter from greatest group having ifnull in intersect join json_agg
jsonb_agg lateral least length limit lower max min not now nullif numeric offset on or over
round row row_number select set_config sqlite_version string_agg sum then timestamp union unnest
upper using values varchar version when where
"""
_HARMLESS = frozenset(_HARMLESS_WORDS.split())
_COLUMNS = re.compile(r"^(SELECT) .{40,}? (FROM) ", re.IGNORECASE)
_SERIAL = re.compile(r"(?<=[a-z_])\d{4,}", re.IGNORECASE)


@dataclass(frozen=True)
class Statement:
    kind: str
    #: Without comments, and with `?` for each literal.
    text: str
    #: Does it begin or end a transaction, or move among savepoints?
    controls: bool = False
    #: Is it a query that counts as a write only because it calls a function that we do not know?
    calls: bool = False

    @cached_property
    def writes(self) -> bool:
        return self.kind in (WRITE, SCHEMA)

    @cached_property
    def lower(self) -> str:
        return self.text.lower()

    @cached_property
    def shown(self) -> str:
        text = _SERIAL.sub("", self.text)  # cursors are named after threads
        if len(text) > LONGEST:
            text = _COLUMNS.sub(r"\1 ... \2 ", text.replace('"', ""))
        if len(text) > LONGEST:  # the end has the WHERE and the FOR UPDATE
            text = f"{text[: LONGEST // 2]} ... {text[-LONGEST // 2 :]}"
        return text


@lru_cache(maxsize=4096)
def parse(sql: str) -> Statement:
    return _parse_plain(_NOISE.sub(lambda found: found[1] or ("?" if found[2] else " "), sql))


@lru_cache(maxsize=4096)
def _parse_plain(plain: str) -> Statement:
    text = " ".join(plain.split()).rstrip("; ")
    parts = [_parse_one(part.strip()) for part in _QUOTED.sub('"', text.lower()).split(";")]
    heaviest = max(parts, key=lambda part: _WEIGHT.index(part.kind))
    return Statement(heaviest.kind, text, any(part.controls for part in parts), heaviest.calls)


def _parse_one(text: str) -> Statement:
    found = _VERB.match(text)
    verb = found[1] if found else ""
    kind = _VERBS.get(verb, WRITE)
    controls = kind in (BEGIN, COMMIT, ROLLBACK) or verb in ("savepoint", "release")
    if kind == ROLLBACK and " to " in text:
        kind = SETTING
    elif kind == BEGIN and ("immediate" in text or "exclusive" in text):
        kind = LOCK
    elif kind == READ:
        calls = {name for name in _CALLS.findall(text) if "advisory_" not in name} - _HARMLESS
        if _CHANGES.search(text):
            kind = WRITE
        elif _LOCKS.search(text) and not calls:
            kind = LOCK
        elif _CATALOG.search(text):
            kind = SETTING
        elif calls:
            return Statement(WRITE, text, calls=True)
        elif " from " not in text and verb == "select" and "advisory_unlock(" not in text:
            kind = SETTING
    return Statement(kind, text, controls)
