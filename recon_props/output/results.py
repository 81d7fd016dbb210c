"""What a run found, as plain data that passes between processes and on to every output."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from recon_props.checks.check import CANONICAL
from recon_props.project.settings import Settings

PASS, BLOCKED, NEEDS_REVISION = "PASS", "BLOCKED", "NEEDS_REVISION"
EXIT_CODES = {PASS: 0, BLOCKED: 1, NEEDS_REVISION: 3}
NONDETERMINISM = "determinism violation: same seed produced different results"
NO_LEDGER = "no production ledger stub; validation against reference implementation only"
#: The share of replays below which a violation counts as flaky, and its test is skipped.
CONFIDENT = 0.8


@dataclass(frozen=True)
class Line:
    """A line of the user's. `detail` is what it asked for there, such as a SQL statement."""

    path: str
    number: int
    where: str
    source: str
    detail: str = ""


@dataclass(frozen=True)
class StoryStep:
    actor: str
    #: Where the step began. It ran from there up to the actor's next point.
    line: Line
    #: What the actor was doing, if it is a client.
    operation: str = ""
    #: Each line that it ran, where that is more than `line`, as in a task between two awaits.
    passed: tuple[Line, ...] = ()
    #: The balances after it, `None` where hidden; empty if the schedule was observed only at rest.
    balances: Mapping[str, str | None] = field(default_factory=dict)
    journal_size: int | None = None
    #: Where it took each lock that it holds after the step, and what it then waits for.
    holds: tuple[str, ...] = ()
    waits: str = ""
    #: Did it begin with the end of a client's wait, because the time was up?
    timed_out: bool = False
    #: Was the next step another's, although this actor could have gone on?
    preempted: bool = False
    fault: str = ""
    #: The answer to its operation, if that came in this step.
    outcome: str = ""


@dataclass(frozen=True)
class Call:
    """One call of the ledger, set-up and rest included."""

    actor: str
    operation: str
    outcome: str
    fault: str = ""
    #: Where it raised, if it did.
    raised_at: Line | None = None


@dataclass(frozen=True)
class Wait:
    """An actor of a schedule that could not go on."""

    actor: str
    line: Line
    holder: str | None
    taken_at: Line | None


@dataclass(frozen=True)
class Story:
    baseline: Mapping[str, str]
    steps: tuple[StoryStep, ...] = ()
    calls: tuple[Call, ...] = ()
    #: The lines that ran before the clients started, and after they had ended.
    set_up: tuple[Line, ...] = ()
    at_rest: tuple[Line, ...] = ()
    waits: tuple[Wait, ...] = ()


@dataclass(frozen=True)
class Hint:
    cause: str
    cure: str = ""
    lines: tuple[Line, ...] = ()

    def __str__(self) -> str:
        return f"{self.cause} {self.cure}".strip()


@dataclass(frozen=True)
class Violation:
    """A failed check, with the smallest scenario that shows it."""

    check: str
    expected: str
    actual: str
    #: See `ledger/codec.py`.
    scenario_data: dict[str, Any] = field(repr=False)
    story: Story = field(repr=False)
    #: "set-up", "race" or "rest"; and the step that broke the check, of how many.
    phase: str
    step: int
    steps: int
    switches: int
    snapshot: dict[str, Any] = field(repr=False)
    found_by: str
    confidence: float = 1.0
    pattern: str = ""
    #: The machine's example, from 1; 0 if the sweep found it.
    iteration: int = 0
    seed: int = 0
    hint: Hint | None = None

    @property
    def invariant_id(self) -> str:
        return self.check

    @property
    def is_canonical(self) -> bool:
        return self.check in CANONICAL

    @property
    def scenario(self) -> Any:
        from recon_props.ledger.codec import from_data

        return from_data(self.scenario_data)

    @property
    def title(self) -> str:
        return f"{self.check} violated" + (f" under {self.pattern}" if self.pattern else "")


@dataclass
class Tally:
    """How much was tried."""

    iterations: int = 0
    schedules: int = 0
    #: Schedules that got as far as starting their clients.
    raced: int = 0
    steps: int = 0
    #: Steps after which the observer saw nothing, or not everything.
    unseen: int = 0
    #: Steps, and the like of steps in setting up.
    work: int = 0
    #: Calls that raised with no fault injected, such as a deadlock's victims.
    failed_calls: int = 0
    unexplained: int = 0
    fault_sites: set[tuple[str, str, int]] = field(default_factory=set)
    time_sources: set[str] = field(default_factory=set)
    #: The local checks that applied to some view.
    checked: set[str] = field(default_factory=set)

    def add(self, other: Tally) -> None:
        for name in (each.name for each in fields(self)):
            mine, theirs = getattr(self, name), getattr(other, name)
            setattr(self, name, mine | theirs if isinstance(mine, set) else mine + theirs)


@dataclass
class Coverage:
    """What one pattern tried."""

    id: str
    canonical: bool
    tally: Tally = field(default_factory=Tally)
    sweep_schedules: int = 0
    sweep_seconds: float = 0.0
    sweep_complete: bool = False


@dataclass(frozen=True)
class Overview:
    """What is known of the project before any search."""

    #: `module:name`
    ledger: str
    is_reference: bool
    #: Pattern id -> is it canonical?
    patterns: Mapping[str, bool]
    local_checks: tuple[str, ...]
    #: Check id -> why the spec or the adapter rules it out.
    not_applicable: Mapping[str, str]
    #: What else the adapter does not let us try, or the rules files do not let us read.
    limits: tuple[str, ...]
    rules_not_checked: tuple[str, ...]
    modules: tuple[str, ...]
    #: For each local check written in Python that no setting lists: `module:name`.
    check_imports: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    id: str
    settings: Settings
    overview: Overview
    coverage: tuple[Coverage, ...]
    violations: tuple[Violation, ...]
    checksum: str
    replay_checksum: str
    #: The first step at which the replay differed, and the likely source.
    divergence: str | None = None

    @property
    def verdict(self) -> str:
        """The gate. Nothing overrides it."""
        if self.checksum != self.replay_checksum or any(v.is_canonical for v in self.violations):
            return BLOCKED
        return NEEDS_REVISION if self.violations else PASS

    @property
    def tally(self) -> Tally:
        total = Tally()
        for pattern in self.coverage:
            total.add(pattern.tally)
        return total

    @property
    def not_applicable(self) -> dict[str, str]:
        unstamped = {"LEDGER-AUTHORITATIVE-TIME": "no entry has a recorded_at"}
        found = {violation.check for violation in self.violations}
        seen = self.tally.time_sources or not self.tally.raced
        ruled_out = {**({} if seen else unstamped), **self.overview.not_applicable}
        return {check: why for check, why in ruled_out.items() if check not in found}

    @property
    def local_checked(self) -> list[str]:
        checked = self.tally.checked | {violation.check for violation in self.violations}
        return [check for check in self.overview.local_checks if check in checked]

    @property
    def rules_not_checked(self) -> list[str]:
        never = [
            f"{check}: its guard never held, or what it reads was never there"
            for check in self.overview.local_checks
            if check not in self.local_checked
        ]
        return [*self.overview.rules_not_checked, *never]
