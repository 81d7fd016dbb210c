"""What the rules files come to: what is checked, and what is not."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from recon_props.ledger.bounds import Bound
from recon_props.ledger.spec import LedgerSpec
from recon_props.project.expression import Expression


@dataclass(frozen=True)
class NotChecked:
    id: str
    text: str
    where: str
    why: str


@dataclass(frozen=True)
class Rules:
    """One id may have several bounds and expressions: together they are one local invariant."""

    spec: LedgerSpec
    bounds: tuple[Bound, ...] = ()
    expressions: tuple[Expression, ...] = ()
    not_checked: tuple[NotChecked, ...] = ()
    texts: Mapping[str, str] = field(default_factory=dict)
