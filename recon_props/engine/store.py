"""Wraps a storage object of the user's, so that faults can strike its writes."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from recon_props.engine import faults
from recon_props.engine.actors import current
from recon_props.engine.points import point
from recon_props.engine.sites import calling_site
from recon_props.errors import CannotRun

#: `dropped` was not given: this store has no way to say that a write did nothing.
NEVER_DROPS: Any = object()

_FORWARDED = (
    *("__getitem__", "__setitem__", "__delitem__", "__contains__", "__iter__", "__len__"),
    *("__enter__", "__exit__", "__aenter__", "__aexit__", "__call__", "__bool__", "__repr__"),
)
_proxies: dict[type, type[_Proxy]] = {}


class _Proxy:
    def __getattr__(self, name: str) -> Any:
        return getattr(self._rp_target, name)

    def __setattr__(self, name: str, value: object) -> None:
        setattr(self._rp_target, name, value)


def wrap(target: object, writes: Iterable[str], dropped: object) -> Any:
    kind = type(target)
    if kind not in _proxies:  # the interpreter looks special methods up on the class
        special = {name: _forward(name) for name in _FORWARDED if hasattr(kind, name)}
        _proxies[kind] = type(f"Wrapped{kind.__name__}", (_Proxy,), special)
    proxy = _proxies[kind]()
    vars(proxy)["_rp_target"] = target
    for name in [writes] if isinstance(writes, str) else writes:
        method = getattr(target, name, None)
        if not callable(method):
            raise CannotRun(
                f"sandbox.store: {kind.__name__} has no method {name!r}. "
                "List the methods that write under writes=[...]."
            )
        vars(proxy)[name] = _faulty(method, name, dropped)
    return proxy


def _forward(name: str) -> Callable[..., Any]:
    def forwarded(proxy: _Proxy, *args: object, **kwargs: object) -> Any:
        method = vars(proxy).get(name) or getattr(proxy._rp_target, name)
        result = method(*args, **kwargs)
        return proxy if result is proxy._rp_target else result

    return forwarded


def _faulty(method: Callable[..., Any], name: str, dropped: object) -> Callable[..., Any]:
    kinds = [faults.WRITE_ERROR, faults.COMMIT_LANDED, faults.COMMIT_LOST]
    kinds += [] if dropped is NEVER_DROPS else [faults.DROPPED_WRITE]

    def before() -> str | None:
        actor = current()
        if actor is not None and not actor.quiet:
            point(calling_site(f"store.{name}"))
        fault = faults.strike(*kinds)
        if fault == faults.WRITE_ERROR:
            raise OSError(f"{name} failed (injected write-error)")
        if fault == faults.COMMIT_LOST:
            raise TimeoutError(f"{name} timed out (injected)")
        return fault

    def after(fault: str | None, result: Any) -> Any:
        if fault == faults.COMMIT_LANDED:
            raise TimeoutError(f"{name} timed out (injected)")
        return result

    def write(*args: object, **kwargs: object) -> Any:
        fault = before()
        return dropped if fault == faults.DROPPED_WRITE else after(fault, method(*args, **kwargs))

    async def write_async(*args: object, **kwargs: object) -> Any:
        if (fault := before()) == faults.DROPPED_WRITE:
            return dropped
        return after(fault, await method(*args, **kwargs))

    return write_async if inspect.iscoroutinefunction(method) else write
