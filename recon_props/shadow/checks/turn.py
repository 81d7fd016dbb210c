"""What the checks are given: one turn, with the views `lines` and `legs` and the table `rates`."""

from dataclasses import dataclass
from decimal import Decimal

from recon_props.shadow.database import Database, literal
from recon_props.shadow.rates import Rate
from recon_props.shadow.settings import Settings
from recon_props.shadow.store import Store
from recon_props.shadow.verdict import AMBER, LISTED, RED

#: What must net to zero gets no tolerance. But a remainder this small is what adding floats
#: leaves, so it is amber.
DUST = Decimal("1e-9")
SITES = f"coalesce(list_sort(list(DISTINCT site) FILTER (site IS NOT NULL))[:{LISTED}], [])"


@dataclass(frozen=True)
class Turn:
    db: Database
    store: Store
    settings: Settings
    rates: dict[str, Rate]
    #: Whether the table `changes(account, delta)` holds each real balance's change.
    compared: bool

    @property
    def tolerance(self) -> str:
        return literal(self.settings.tolerance)

    def status_of_remainder(self, remainder: str) -> str:
        """SQL for the status of something that should have been zero, and is not."""
        dust = literal(min(DUST, self.settings.tolerance))
        return f"CASE WHEN abs({remainder}) > {dust} THEN '{RED}' ELSE '{AMBER}' END"
