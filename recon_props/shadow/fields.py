"""The fields of rows, balances and rates, and how a file's own names are matched to them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from recon_props.errors import CannotRun

SYSTEM_KINDS = ("mint", "sink", "fx")


@dataclass(frozen=True)
class Layout:
    noun: str
    fields: tuple[str, ...]
    required: tuple[str, ...]
    numbers: tuple[str, ...]
    exact: str | None  # the number that is refused, not rounded, past 18 places


ROWS = Layout(
    "rows",
    (
        *("id", "_id", "turn", "type", "subjectType", "subjectId", "amount", "currencyCode"),
        *("anchorAmount", "counterpartyType", "counterpartyId", "createdAt", "emitSite"),
    ),
    required=("type", "subjectType", "subjectId", "amount", "currencyCode"),
    numbers=("amount", "anchorAmount"),
    exact="amount",
)
BALANCES = Layout(
    "balances", ("account", "balance"), ("account", "balance"), ("balance",), "balance"
)
RATES = Layout("rates", ("currencyCode", "rate"), ("currencyCode", "rate"), ("rate",), None)
FIELDS = tuple(dict.fromkeys(ROWS.fields + BALANCES.fields + RATES.fields))


def _plain(name: str) -> str:
    """`Subject ID`, `subject_id` and `subjectId` are one name; `_id` and `id` are two."""
    name = name.strip().casefold()
    return "_" * name.startswith("_") + "".join(filter(str.isalnum, name))


def match(
    layout: Layout, names: Iterable[str], columns: Mapping[str, str], where: str
) -> dict[str, str]:
    """For each of our fields that is among `names`, the name that it has there."""
    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(_plain(name), []).append(name)
    found = {}
    for field in layout.fields:
        wanted = columns.get(field, field)
        alike = spellings.get(_plain(wanted), [])
        best = [name for name in alike if name == wanted] or alike
        if len(best) > 1:
            raise CannotRun(f"{where}: {wanted} is given {len(best)} times. Keep one of them.")
        if best:
            found[field] = best[0]
    return found


def lacking(layout: Layout, found: Mapping[str, str], columns: Mapping[str, str]) -> str | None:
    """What to tell a user whose table has only the `found` columns, if that is too few."""
    missing = [columns.get(field, field) for field in layout.required if field not in found]
    if not missing:
        return None
    return (
        f"there is no column {', '.join(missing)}, which a file of {layout.noun} needs. "
        "Add it, or give your name for it in `columns` under [tool.recon-props.shadow]."
    )
