"""What a user's adapter can do, and the messages for one that breaks the contract."""

from __future__ import annotations

import inspect
import re
import sysconfig
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from recon_props.engine.sites import INSTRUMENTED, Site, short_path
from recon_props.errors import CannotRun
from recon_props.ledger.spec import LedgerSpec

Factory = Callable[[], Any]

_PARAMETERS = {
    "open_account": ("account",),
    "balance": ("account_id",),
    "transfer": ("key", "source", "destination", "amount"),
    "post": ("transaction",),
    "entries": (),
    "reverse": ("key",),
    "lookup": ("key",),
    "close": (),
}
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")


@dataclass(frozen=True)
class Abilities:
    """The parts of the contract that an adapter has, and what its ledger promises."""

    spec: LedgerSpec
    methods: frozenset[str]

    def has(self, method: str) -> bool:
        return method in self.methods


def declared_spec(ledger: object, factory: Factory) -> LedgerSpec | None:
    spec = getattr(ledger, "spec", None) or getattr(factory, "spec", None)
    if spec is not None and not isinstance(spec, LedgerSpec):
        raise CannotRun(f"{defined_at(factory)}: spec is {spec!r}. Make it a LedgerSpec(...).")
    return spec


def methods_of(ledger: object, factory: Factory) -> frozenset[str]:
    """The adapter's public methods. Raises if the contract needs one that it lacks."""
    names = {*dir(type(ledger)), *getattr(ledger, "__dict__", ())}
    found = {
        name
        for name in names
        if not name.startswith("_")
        and (
            callable(held := inspect.getattr_static(ledger, name)) or isinstance(held, classmethod)
        )
    }
    found |= {n for n in _PARAMETERS if callable(getattr(ledger, n, 0))}
    missing = [name for name in ("open_account", "balance") if name not in found]
    missing += [] if found & {"transfer", "post"} else ["transfer (or post)"]
    if missing:
        raise CannotRun(
            f"{defined_at(factory)}: {type(ledger).__name__} lacks {' and '.join(missing)}.\n"
            "An adapter needs open_account(account), balance(account_id), and either "
            "transfer(key, source, destination, amount) or post(transaction)."
        )
    for name in sorted(found & _PARAMETERS.keys()):
        try:
            signature = inspect.signature(getattr(ledger, name))
        except ValueError:
            continue  # a builtin
        try:
            signature.bind(*_PARAMETERS[name])
        except TypeError:
            raise CannotRun(
                f"{defined_at(getattr(ledger, name))}: {name} cannot be called as "
                f"{name}({', '.join(_PARAMETERS[name])}).\nGive it those parameters, in an "
                "adapter around the ledger if need be."
            ) from None
    return frozenset(found)


def defined_at(thing: Any) -> str:
    """`file:line` of a class or function, or else its name."""
    thing = getattr(thing, "func", thing)
    try:
        path = inspect.getsourcefile(inspect.unwrap(thing)) or ""
        return f"{short_path(path)}:{inspect.getsourcelines(thing)[1]}"
    except (OSError, TypeError):
        return str(getattr(thing, "__qualname__", thing))


@dataclass(frozen=True, slots=True)
class Raised:
    """What is kept of an exception. Its frames would keep a connection, and its locks, alive."""

    kind: str
    message: str
    #: The innermost line of the user's that it passed through.
    site: Site | None

    @classmethod
    def of(cls, error: BaseException) -> Raised:
        place = None
        for frame, line in traceback.walk_tb(error.__traceback__):
            if frame.f_code.co_filename in INSTRUMENTED or _is_users(frame.f_globals):
                place = frame.f_code.co_filename, line
        if isinstance(error, SyntaxError) and error.filename:
            place = error.filename, error.lineno or 1
        message = str(error).strip().partition("\n")[0][:300]
        return cls(type(error).__name__, message, place and Site(*place))

    @property
    def summary(self) -> str:
        return f"{self.kind}: {self.message}" if self.message else self.kind

    def __str__(self) -> str:
        """Such as `KeyError: 'bob' at wallet.py:31`."""
        return f"{self.summary} at {self.site.where}" if self.site else self.summary


def _is_users(namespace: dict[str, Any]) -> bool:
    path = str(namespace.get("__file__", _STANDARD_LIBRARY))
    ours = str(namespace.get("__name__")).startswith("recon_props.")
    return not (ours or path.startswith(_STANDARD_LIBRARY) or "-packages" in path)


def broke(what: str, error: BaseException, owner: Any, way_out: str) -> CannotRun:
    """The error for user code that raised where the contract does not let it."""
    raised = Raised.of(error)
    where = raised.site.where if raised.site else defined_at(owner)
    if isinstance(error, CannotRun):
        return error if re.match(r"\S+:\d+: ", str(error)) else CannotRun(f"{where}: {error}")
    return CannotRun(f"{where}: {what} raised {raised.summary}\n{way_out}")
