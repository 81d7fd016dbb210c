"""The store says that a write did nothing, and nobody reads its answer."""

from recon_props.zoo.pair import Pair
from recon_props.zoo.styles.stored import Stored, Table, V


class IgnoresDroppedWrites(Stored):
    def write(self, table: Table[V], key: str, value: V | None) -> None:
        table.put(key, value)  # bug


class RepeatsDroppedWrites(Stored):
    def write(self, table: Table[V], key: str, value: V | None) -> None:
        if not table.put(key, value):
            super().write(table, key, value)


PAIR = Pair(
    IgnoresDroppedWrites,
    RepeatsDroppedWrites,
    check="LEDGER-CONSERVATION",
    pattern="DEAD-LEG",
    clients=1,
    switches=0,
)
