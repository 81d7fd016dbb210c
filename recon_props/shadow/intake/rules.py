"""What makes a row, a balance or a rate readable, as SQL that every source passes through.

Each query gives the stored columns, `line`, and a `problem` that is NULL for a good record.
"""

from collections.abc import Mapping
from dataclasses import dataclass

from recon_props.shadow.database import MONEY, among, literal
from recon_props.shadow.fields import SYSTEM_KINDS

Rule = tuple[str, str]  # SQL: when it is broken, and what to say
_NUMBER = r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,4})?\s*"


@dataclass(frozen=True)
class Source:
    relation: str
    columns: Mapping[str, str]
    typed: bool = False  # its numbers are exact decimals already, not text
    spooled: bool = False  # it has the spool's own columns too


def too_fine(text: str) -> str:
    """Whether a number has a digit other than zero past the 18th place."""
    whole, fraction, exponent = (
        f"regexp_extract({text}, '([0-9]*)\\.?([0-9]*)(?:[eE]([-+]?[0-9]+))?\\s*$', {group})"
        for group in (1, 2, 3)
    )
    digits = f"length(rtrim({whole} || {fraction}, '0'))"
    return f"""CASE WHEN strlen({text}) < 20 AND NOT contains(lower({text}), 'e') THEN false
        ELSE {digits} > 0
            AND {digits} - length({whole}) - coalesce(try_cast({exponent} AS INT), 0) > 18 END"""


def _name(text: str) -> str:
    """Spaces around a name, and how its accents are encoded, are no part of it."""
    trimmed = f"CASE WHEN contains({text}, ' ') THEN trim({text}, ' ') ELSE {text} END"
    return f"nfc_normalize({trimmed})"


def _kind(text: str) -> str:
    """`Character` and `CHARACTER` are `character`, while `stateParty` keeps its spelling."""
    return f"CASE WHEN {text} < '[' AND {text} >= 'A' THEN lower({text}) ELSE {text} END"


def _ref(text: str) -> str:
    """A data frame writes the id 7 as 7.0, in a column that has a gap."""
    whole = f"regexp_replace({text}, '^([0-9]+)\\.0$', '\\1')"
    return f"CASE WHEN ends_with({text}, '.0') THEN {whole} ELSE {text} END"


def _currency(text: str) -> str:
    """A code of three letters is the same code in any case."""
    return f"CASE WHEN strlen({text}) = 3 THEN upper({text}) ELSE {text} END"


def _tidied(source: Source, *fields: str) -> str:
    names = ", ".join(f"{_name(field)} AS {field}" for field in fields)
    return f"(SELECT * REPLACE ({names}) FROM {source.relation})"


class _Rules:
    def __init__(self, source: Source) -> None:
        self._source = source

    def _their(self, field: str) -> str:
        return self._source.columns.get(field, field)

    def bad(self, field: str, when: str, why: str) -> Rule:
        shown = f'left("{field}"::VARCHAR, 80)'
        before, after = literal(f"{self._their(field)} is '"), literal(f"', {why}")
        return when, f"{before} || {shown} || {after}"

    def missing(self, field: str, when: str | None = None, hint: str = "") -> Rule:
        return when or _empty(field), literal(f"{self._their(field)} is missing{hint}")

    def number(self, field: str, *, exact: bool, optional: bool = False) -> list[Rule]:
        rules = [] if optional else [self.missing(field, f'"{field}" IS NULL')]
        if self._source.typed:
            return rules
        text = f'''nullif("{field}", '')''' if optional else f'"{field}"'
        too_large = f"{text} IS NOT NULL AND try_cast({text} AS {MONEY}) IS NULL"
        rules += [
            self.bad(
                field,
                f"NOT regexp_full_match({text}, '{_NUMBER}')",
                "which is not a number. Write it as in -1234.50",
            ),
            self.bad(field, too_large, "which has over 20 digits before the point"),
        ]
        if exact:
            rules.append(self.bad(field, too_fine(text), "which has over 18 decimals. Round it"))
        return rules

    def word(self, field: str) -> Rule:
        return self.bad(field, f'''contains("{field}", ':')''', "but only a ref may hold a colon")

    def scalar(self, field: str) -> Rule:
        nested = f'''starts_with("{field}", '{{"') OR starts_with("{field}", '["')'''
        return self.bad(field, nested, "but it must be text or a number")

    def real(self, field: str, kind: str, when: str = "true") -> Rule:
        system = f"{when} AND {among(kind, SYSTEM_KINDS)}"
        return self.bad(field, system, "but mint, sink and fx are the shadow's own accounts")


def _empty(field: str) -> str:
    return f'''coalesce("{field}", '') = \'\''''


def _problem(rules: list[Rule]) -> str:
    return "CASE " + " ".join(f"WHEN {when} THEN {say}" for when, say in rules) + " END"


def rows(source: Source, default_turn: int | None = None) -> str:
    say = _Rules(source)
    leg, legs = ("leg::INT", "legs::INT") if source.spooled else ("NULL::INT", "NULL::INT")
    turn = f"""CASE WHEN {_empty("turn")} THEN {literal(default_turn)}::BIGINT
        WHEN regexp_full_match(turn, '[-+]?[0-9]+([.,]0*)?')
        THEN try_cast(replace(turn, ',', '.') AS BIGINT) END"""
    no_kind, no_ref = _empty("counterpartyType"), _empty("counterpartyId")
    parties = ("subjectType", "subjectId", "counterpartyType", "counterpartyId")
    tidied = _tidied(source, "type", "currencyCode", *parties)
    unnumbered = "" if source.spooled else ". Add it, or give --turn"
    rules = [
        *([("unreadable IS NOT NULL", "unreadable")] if source.spooled else []),
        say.missing("id", f"{_empty('id')} AND {_empty('_id')}"),
        say.missing("turn", f"its_turn IS NULL AND {_empty('turn')}", unnumbered),
        say.bad("turn", "its_turn IS NULL", "which is not a whole number"),
        *map(say.missing, ("type", "subjectType", "subjectId", "currencyCode")),
        *say.number("amount", exact=True),
        *say.number("anchorAmount", exact=False, optional=True),
        say.missing("counterpartyType", f"{no_kind} AND NOT {no_ref}"),
        say.missing("counterpartyId", f"{no_ref} AND NOT {no_kind}"),
        *map(say.word, ("subjectType", "counterpartyType", "currencyCode")),
        *map(say.scalar, ("subjectId", "counterpartyId")),
        say.real("subjectType", "kind", f"{leg} IS NULL"),
        say.real("counterpartyType", "other_kind"),
    ]
    return f"""
        SELECT line, coalesce(nullif(id, ''), _id) AS id, its_turn AS turn, type,
            {leg} AS leg, {legs} AS legs,
            {_kind("subjectType")} AS kind, {_ref("subjectId")} AS ref,
            {_currency("currencyCode")} AS currency,
            exact AS amount, anchor,
            CASE WHEN exact = 0 AND anchor = 0 THEN NULL WHEN exact = anchor THEN 1
                ELSE exact::DOUBLE / anchor::DOUBLE END AS implied_rate,
            nullif({_kind("counterpartyType")}, '') AS other_kind,
            nullif({_ref("counterpartyId")}, '') AS other_ref,
            nullif(createdAt, '') AS created_at, nullif(emitSite, '') AS site,
            {_problem(rules)} AS problem
        FROM (
            SELECT *, {turn} AS its_turn, try_cast(amount AS {MONEY}) AS exact,
                try_cast(anchorAmount AS {MONEY}) AS anchor
            FROM {tidied}
        )"""


def balances(source: Source) -> str:
    say = _Rules(source)
    rules = [
        say.missing("account"),
        say.real("account", _kind("head")),
        say.bad(
            "account",
            "NOT regexp_full_match(account, '(?s)[^:]+:.+:[^:]+')",
            "which is not kind:ref:currency, as in character:42:USD",
        ),
        *say.number("balance", exact=True),
    ]
    return f"""
        SELECT line, {_problem(rules)} AS problem,
            concat_ws(':', {_kind("head")}, {_ref("middle")}, {_currency("code")}) AS account,
            try_cast(balance AS {MONEY}) AS balance
        FROM (
            SELECT *, split_part(account, ':', 1) AS head, split_part(account, ':', -1) AS code,
                account[length(head) + 2 : -length(code) - 2] AS middle
            FROM {_tidied(source, "account")}
        )"""


def rates(source: Source) -> str:
    say = _Rules(source)
    rate = f"try_cast(rate AS {MONEY})"
    rules = [
        say.missing("currencyCode"),
        *say.number("rate", exact=False),
        say.bad("rate", f"{rate} <= 0", "but a rate is above zero"),
    ]
    return f"""
        SELECT line, {_problem(rules)} AS problem,
            {_currency("currencyCode")} AS currency, {rate} AS rate
        FROM {_tidied(source, "currencyCode")}"""
