"""Decides for each rule whether it is refused, checked, or listed as not checked."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

from recon_props.errors import CannotRun
from recon_props.ledger.bounds import Bound, clash
from recon_props.ledger.spec import LedgerSpec
from recon_props.project.ambiguity import require_unambiguous
from recon_props.project.contradictions import loosened
from recon_props.project.declared import merged_spec
from recon_props.project.expression import Expression
from recon_props.project.markdown import Document
from recon_props.project.quantities import Unread
from recon_props.project.rulebook import NotChecked, Rules
from recon_props.project.sentences import read_bound
from recon_props.project.statements import Statement, read_statements


@dataclass(frozen=True)
class _Reading:
    statement: Statement
    checks: tuple[Bound | Expression, ...]
    why_not: str | None  # None if it is checked, here or by a function


def interpret(
    business: Document | None,
    matrix: Document | None,
    spec: LedgerSpec | None,
    coded: Collection[str],
    precondition: bool,
) -> Rules:
    rules: list[Statement] = []
    if business:
        spec = merged_spec(business, spec)
        rules = read_statements(business)
        if precondition:
            require_unambiguous(business, rules)
    spec = spec or LedgerSpec()
    functions = {name.upper(): name for name in coded}
    families = {rule.id.upper(): [_read(rule, spec, functions)] for rule in rules}
    rule_ids = set(families)
    for invariant in read_statements(matrix) if matrix else []:
        named = {invariant.id.upper(), *re.findall(r"\w+(?:[.-]\w+)*", invariant.source.upper())}
        sources = named & rule_ids
        family = sources.pop() if len(sources) == 1 else invariant.id.upper()
        families.setdefault(family, []).append(_read(invariant, spec, functions))

    found = [each for family in families.values() for each in _counted_once(family)]
    statements = [reading.statement for family in families.values() for reading in family]
    bounds = tuple(each for each in found if isinstance(each, Bound))
    if pair := clash(bounds):
        lines = {statement.text: statement.where for statement in statements}
        floor, ceiling = pair
        raise CannotRun(
            f"{lines[floor.text]}: no value keeps both the lower limit of {floor.id} "
            f"and the upper limit of {ceiling.id} ({lines[ceiling.text]}). Change one of them."
        )
    return Rules(
        spec,
        bounds,
        tuple(each for each in found if isinstance(each, Expression)),
        tuple(each for each in found if isinstance(each, NotChecked)),
        {statement.id: statement.text for statement in reversed(statements)},
    )


def _read(rule: Statement, spec: LedgerSpec, functions: dict[str, str]) -> _Reading:
    rule = replace(rule, id=functions.get(rule.id.upper(), rule.id))
    bound, why = None, "it has no sentence and no Check"
    try:
        if rule.sentence:
            bound = read_bound(rule.id, rule.text, rule.sentence, spec)
    except Unread as unread:
        why = str(unread)
    if canonical := loosened(rule.sentence, bound, spec):
        raise CannotRun(
            f"local invariant LEDGER-LOCAL-{rule.id} contradicts canonical {canonical}; "
            f'reconcile before running\n{rule.where}: it says "{rule.text}". '
            "A local rule may be stricter than a canonical one, never looser."
        )
    # The bound stays beside a Check, since only a bound can shape the workload.
    checks: list[Bound | Expression] = [bound] if bound else []
    for source, where in rule.checks:
        expression = Expression(rule.id, rule.text, source, where)
        if lacking := _never_matched(expression, spec):
            why = lacking
        else:
            checks.append(expression)
    return _Reading(rule, tuple(checks), None if checks or rule.id.upper() in functions else why)


def _never_matched(expression: Expression, spec: LedgerSpec) -> str | None:
    """A Check that picks out only what the ledger lacks would hold without looking at anything."""
    for field, known in (
        ("type", spec.account_types),
        ("currency", spec.currencies),
        ("side", ("debit", "credit")),
    ):
        named = expression.compiled.selects.get(field)
        if named and named.isdisjoint(known):
            return (
                f"its Check names the {field} {min(named)!r}, and the ledger has {', '.join(known)}"
            )
    return None


def _counted_once(family: list[_Reading]) -> Iterator[Bound | Expression | NotChecked]:
    """A rule and the invariants drawn from it, under the rule's id."""
    rule = family[0]
    distinct: dict[Bound | Expression, Bound | Expression] = {}
    for reading in family:
        for check in reading.checks:
            check = replace(check, id=rule.statement.id)
            distinct.setdefault(replace(check, text=""), check)
    yield from distinct.values()
    if rule.why_not is None:
        return
    # Where only some of a rule's invariants are checked, the others are what is left of it.
    partly = any(reading.why_not is None for reading in family)
    for reading in family[1:] if partly else [rule]:
        if reading.why_not:
            said = reading.statement
            yield NotChecked(said.id, said.text, said.where, reading.why_not)
