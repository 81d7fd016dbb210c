"""The base of every pattern, ours and a project's own."""

from __future__ import annotations

import sys
import unittest
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from random import Random
from typing import Any, ClassVar

from hypothesis import HealthCheck, Phase, Verbosity, seed, settings
from hypothesis.errors import HypothesisException
from hypothesis.stateful import RuleBasedStateMachine, run_state_machine_as_test

from recon_props.checks.check import Check
from recon_props.errors import CannotRun
from recon_props.ledger import codec
from recon_props.ledger.adapter import broke, defined_at
from recon_props.ledger.contract import MAX_CLIENTS
from recon_props.ledger.scenario import (
    Amount,
    Fault,
    OpenedAs,
    Operation,
    ResultOf,
    Scenario,
    Turn,
    as_fault,
    call,
    read,
    reverse,
    transfer,
    turn,
)
from recon_props.ledger.workload import Workload
from recon_props.patterns.provider import BACKEND, SeededProvider


class LedgerMachine(RuleBasedStateMachine):
    """Its rules build a scenario, which is then played under many schedules and checked.

    Because rules run before the ledger does, `start` returns a stand-in for the operation's
    result. Put it in a Bundle, and pass it to later operations.
    """

    #: The adapter.
    ledger: ClassVar[Callable[[], Any] | None] = None
    baseline: Mapping[str, Amount] = {}
    accounts: Mapping[str, OpenedAs] = {}
    #: The project's own checks. By default, those in the machine's class and module.
    checks: ClassVar[Sequence[Check] | None] = None
    #: Its name for `--pattern`. By default, the class's name in capitals.
    id: ClassVar[str] = ""

    workload: Workload

    def __init__(self) -> None:
        super().__init__()
        self.baseline, self.accounts = dict(self.baseline), dict(self.accounts)
        self.clients: list[list[Operation]] = []
        self.earlier: list[Operation] = []
        self._turns: list[Turn] = []
        self._count = 0

    def start(
        self, operation: Operation | str, /, *args: Any, fault: Fault | str | None = None, **kw: Any
    ) -> ResultOf:
        """A new client does `operation`, or calls the adapter's method of that name."""
        if len(self.clients) < MAX_CLIENTS:
            self.clients.append([])
        return self.then(operation, *args, fault=fault, **kw)

    def then(
        self, operation: Operation | str, /, *args: Any, fault: Fault | str | None = None, **kw: Any
    ) -> ResultOf:
        """The client that was started last goes on to this."""
        if not self.clients:
            self.clients.append([])
        return self._add(self.clients[-1], _operation(operation, args, kw), fault)

    def before(self, operation: Operation | str, /, *args: Any, **kw: Any) -> ResultOf:
        """This is done alone, after funding and before any client starts."""
        return self._add(self.earlier, _operation(operation, args, kw), None)

    def advance(self, client: int, steps: int | None = None) -> None:
        """The schedule begins with the turns given so. Client 1 is the first that was started."""
        self._turns.append(turn(client, steps))

    def _add(
        self, to: list[Operation], operation: Operation, fault: Fault | str | None
    ) -> ResultOf:
        self._count += 1
        if operation.key is None and operation.kind != "read":
            operation = replace(operation, key=f"{operation.name or 'tx'}{self._count}")
        to.append(operation if fault is None else replace(operation, fault=as_fault(fault)))
        return ResultOf(operation.key or "")

    def scenario(self) -> Scenario:
        return Scenario(self.baseline, self.clients, self._turns, self.accounts, self.earlier)

    @classmethod
    def smallest(cls, workload: Workload) -> Iterable[Scenario]:
        """Scenarios to sweep. With none, the smallest that the rules make are swept."""
        return ()

    @classmethod
    def largest(cls, workload: Workload) -> Iterable[Scenario]:
        """Scenarios that must be tried, but are too large to sweep."""
        return ()

    def teardown(self) -> None:
        if not hasattr(self, "workload") and sys.exception() is None:
            raise CannotRun(
                f"{defined_at(type(self))}: a LedgerMachine only builds scenarios, so this tested "
                f"nothing.\nRun it with Test{type(self).__name__} = {type(self).__name__}.TestCase."
            )

    @classmethod
    def _to_test_case(cls) -> Any:
        return _test_case(cls)


def pattern_id(machine: type[LedgerMachine]) -> str:
    return str(vars(machine).get("id") or machine.__name__).upper()


@cache
def _test_case(machine: type[LedgerMachine]) -> type[unittest.TestCase]:
    def runTest(self: Any) -> None:
        __tracebackhide__ = True
        from recon_props.testing.suite import test_machine

        test_machine(machine, self.settings)

    parent = next(base for base in machine.__mro__[1:] if issubclass(base, RuleBasedStateMachine))
    inherited = parent.TestCase.settings if parent is not RuleBasedStateMachine else None
    namespace = {
        "runTest": runTest,
        "settings": inherited or settings.get_profile("default"),
        "__module__": machine.__module__,
    }
    return type(f"{machine.__name__}.TestCase", (unittest.TestCase,), namespace)


def _operation(what: Operation | str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Operation:
    if isinstance(what, Operation):
        return what
    if what == "transfer" and len(args) == 4:
        return transfer(*args[1:], key=args[0])
    if what == "post" and args:
        return Operation("post", tuple(args[0].legs), args[0].key)
    builtin: Any = {"transfer": transfer, "reverse": reverse, "balance": read}.get(what)
    if builtin is not None:
        return builtin(*args, **kwargs)  # type: ignore[no-any-return]
    codec.encode([args, kwargs])  # refuse now what could not be written into a reproducer
    return call(what, *args, **kwargs)


def examples(
    machine: type[LedgerMachine], workload: Workload, key: str, count: int
) -> list[Scenario]:
    """`count` scenarios from the machine's rules. The same `key` gives the same ones."""
    made: list[Scenario] = []

    def build() -> LedgerMachine:
        instance = machine()
        own_teardown = instance.teardown

        def teardown() -> None:
            own_teardown()
            if sys.exception() is None:  # else Hypothesis has thrown this example away
                made.append(instance.scenario())

        vars(instance).update(workload=workload, teardown=teardown)
        return instance

    chosen = settings(
        settings.get_profile("default"),
        backend=BACKEND,
        max_examples=count,
        stateful_step_count=machine.TestCase.settings.stateful_step_count,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    SeededProvider.rng = Random(key)
    try:
        if count:
            factory: Any = seed(0)(build)
            run_state_machine_as_test(factory, settings=chosen)
    except HypothesisException as error:
        raise CannotRun(f"{defined_at(machine)}: {error}") from None
    except Exception as error:
        way_out = (
            "Rules only build a scenario; the ledger does not exist yet. To judge the ledger, "
            "write a @check."
        )
        raise broke(f"a rule of {machine.__name__}", error, machine, way_out) from None
    return made[:count]
