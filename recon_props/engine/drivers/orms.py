"""SQLAlchemy and Django work through the drivers. They only need their connecting hidden."""

from __future__ import annotations

from typing import Any

from recon_props.engine.actors import current
from recon_props.engine.drivers.caller import connecting
from recon_props.engine.drivers.registry import vet

_LENDING_POOLS = {"QueuePool", "AsyncAdaptedQueuePool", "NullPool"}


def install_in_django(base: Any) -> None:
    wrapper = base.BaseDatabaseWrapper
    wrapper.connect = connecting(wrapper.connect, lambda _: False)


def install_in_sqlalchemy(base: Any) -> None:
    record = base._ConnectionRecord
    get_connection = record.get_connection

    def lends(record: Any) -> bool:
        return type(record._ConnectionRecord__pool).__name__ in _LENDING_POOLS

    def get_vetted_connection(record: Any) -> Any:
        connection = get_connection(record)
        if current() is not None:  # the pool may have been filled before we came
            vet(record.driver_connection)
        return connection

    record._ConnectionRecord__connect = connecting(record._ConnectionRecord__connect, lends)
    record.get_connection = get_vetted_connection
