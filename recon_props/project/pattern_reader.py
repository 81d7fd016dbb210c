"""Validates the `reconciliationPatterns` of a document."""

from collections.abc import Collection
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Any, NoReturn

from pydantic import BeforeValidator, Field

from recon_props.checks.check import CANONICAL
from recon_props.ledger.contract import MAX_CLIENTS, Side
from recon_props.ledger.scenario import FAULTS
from recon_props.ledger.spec import LedgerSpec
from recon_props.project.markdown import Document
from recon_props.project.pattern_file import LegRange, PatternFile, Step
from recon_props.project.suggest import suggest
from recon_props.project.yaml_blocks import LOWER, Shape, YamlBlock, find_blocks

CANONICAL_PATTERNS = (
    "CONCURRENT-DEBITS-SAME-ACCOUNT",
    "CONCURRENT-TRANSFERS-RING",
    "RETRY-ON-FAILURE",
    "PARTIAL-REVERSAL",
    "TIMEOUT-DURING-COMMIT",
    "DEAD-LEG",
)
#: Ledgers keep minor units in 64-bit columns.
MAX_MINOR_UNITS = 2**63 - 1
_LOCAL = "LEDGER-LOCAL-"

_Path = tuple[str | int, ...]
_Name = Annotated[str, Field(min_length=1)]
_ONE_OR_MORE = BeforeValidator(lambda given: given if isinstance(given, list) else [given])


def _short_for(*keys: str) -> Any:
    """Lets a value stand for the mapping that has it under each of `keys`."""
    return BeforeValidator(lambda v: v if isinstance(v, dict) else dict.fromkeys(keys, v))


class _Range(Shape):
    min: Decimal
    max: Decimal


class _Transfer(Shape):
    from_: _Name
    to: _Name
    amount: Annotated[_Range, _short_for("min", "max")]
    key: _Name | None = None


class _Leg(Shape):
    account: _Name
    side: Annotated[Side, LOWER]
    amount: Decimal


class _Post(Shape):
    legs: list[_Leg] = Field(min_length=2)
    key: _Name | None = None


class _Reverse(Shape):
    key: _Name


class _Read(Shape):
    account: _Name


class _Operation(Shape):
    transfer: _Transfer | None = None
    post: Annotated[_Post | None, _short_for("legs")] = None
    reverse: Annotated[_Reverse | None, _short_for("key")] = None
    read: Annotated[_Read | None, _short_for("account")] = None
    key: _Name | None = None


class _Pattern(Shape):
    id: str = Field(pattern=r"^\w[\w.-]*$")
    targets: _Name
    stresses: Annotated[list[str], _ONE_OR_MORE] = Field(min_length=1)
    baseline: dict[_Name, Decimal] = Field(min_length=1)
    clients: list[Annotated[list[_Operation], Field(min_length=1), _ONE_OR_MORE]] = Field(
        min_length=1, max_length=MAX_CLIENTS
    )
    faults: Annotated[list[str], _ONE_OR_MORE] = Field([])


def read_patterns(document: Document, spec: LedgerSpec) -> tuple[PatternFile, ...]:
    patterns: dict[str, PatternFile] = {}
    for block in find_blocks(document, "reconciliationPatterns"):
        for index, given in enumerate(block.read(list[_Pattern])):
            name = given.id.upper()
            if name in CANONICAL_PATTERNS or name in patterns:
                owner = (
                    f"the one at {patterns[name].where}" if name in patterns else "a canonical one"
                )
                block.refuse((index, "id"), f"{name} is the id of {owner}. Rename this pattern.")
            patterns[name] = _Reader(block, index, given, spec).pattern()
    return tuple(patterns.values())


@dataclass(frozen=True)
class _Reader:
    block: YamlBlock
    index: int
    given: _Pattern
    spec: LedgerSpec

    def pattern(self) -> PatternFile:
        given = self.given
        for account, amount in given.baseline.items():
            self._amount(("baseline", account), amount, may_be_zero=True)
        clients = tuple(
            tuple(self._step(("clients", c, n), operation) for n, operation in enumerate(client))
            for c, client in enumerate(given.clients)
        )
        self._match_keys(clients)
        stresses = (
            _LOCAL + name[len(_LOCAL) :]
            if name.upper().startswith(_LOCAL)
            else self._known(("stresses", n), "check", name.upper(), CANONICAL)
            for n, name in enumerate(given.stresses)
        )
        faults = (
            self._known(("faults", n), "fault", name.lower(), FAULTS)
            for n, name in enumerate(given.faults)
        )
        return PatternFile(
            id=given.id.upper(),
            targets=given.targets,
            stresses=tuple(dict.fromkeys(stresses)),
            baseline=given.baseline,
            clients=clients,
            faults=tuple(dict.fromkeys(faults)),
            where=self.block.where(self.index),
        )

    def _refuse(self, path: _Path, message: str) -> NoReturn:
        self.block.refuse((self.index, *path), f"in {self.given.id.upper()}, {message}")

    def _known(self, path: _Path, what: str, name: str, known: Collection[str]) -> str:
        if name not in known:
            self._refuse(path, f"there is no {what} {name!r}. {suggest(name, known)}")
        return name

    def _account(self, path: _Path, name: str) -> str:
        return self._known(path, "baseline for the account", name, self.given.baseline)

    def _amount(self, path: _Path, amount: Decimal, may_be_zero: bool = False) -> Decimal:
        currency, places = next(iter(self.spec.currencies.items()))
        if amount < 0 or not (amount or may_be_zero):
            least = "0 or more" if may_be_zero else "more than 0"
            self._refuse(path, f"an amount is {amount}. Give {least}.")
        if amount > (most := Decimal(f"{MAX_MINOR_UNITS}E-{places}")):
            self._refuse(path, f"an amount is {amount}. Give at most {most}.")
        if amount != amount.quantize(most):
            self._refuse(path, f"{amount} has more decimal places than {currency}. Give {places}.")
        return amount

    def _step(self, path: _Path, given: _Operation) -> Step:
        if len(given.model_fields_set - {"key"}) != 1:
            self._refuse(path, "give each operation exactly one of transfer, post, reverse, read.")
        posting = given.transfer or given.post
        if given.key and (not posting or posting.key):
            self._refuse((*path, "key"), "only a transfer or a post takes a key, once. Remove it.")
        if given.transfer:
            legs = self._transfer((*path, "transfer"), given.transfer)
            return Step("transfer", legs, given.transfer.key or given.key)
        if given.post:
            return Step(
                "post", self._post((*path, "post"), given.post), given.post.key or given.key
            )
        if given.reverse:
            return Step("reverse", key=given.reverse.key)
        assert given.read
        return Step("read", account=self._account((*path, "read"), given.read.account))

    def _transfer(self, path: _Path, given: _Transfer) -> tuple[LegRange, ...]:
        low = self._amount((*path, "amount", "min"), given.amount.min)
        high = self._amount((*path, "amount", "max"), given.amount.max)
        if low > high:
            self._refuse((*path, "amount"), f"min is {low} and max is {high}. Swap them.")
        return (
            (self._account((*path, "from"), given.from_), "debit", low, high),
            (self._account((*path, "to"), given.to), "credit", low, high),
        )

    def _post(self, path: _Path, given: _Post) -> tuple[LegRange, ...]:
        for n, leg in enumerate(given.legs):
            self._account((*path, "legs", n, "account"), leg.account)
            self._amount((*path, "legs", n, "amount"), leg.amount)
        debits, credits = (
            sum(leg.amount for leg in given.legs if leg.side == side)
            for side in ("debit", "credit")
        )
        if debits != credits:
            self._refuse(path, f"debits are {debits} and credits {credits}. Make them equal.")
        return tuple((leg.account, leg.side, leg.amount, leg.amount) for leg in given.legs)

    def _match_keys(self, clients: tuple[tuple[Step, ...], ...]) -> None:
        keyed = [
            (("clients", c, n), step.key, step)
            for c, client in enumerate(clients)
            for n, step in enumerate(client)
            if step.key
        ]
        postings: dict[str, Step] = {}
        for path, key, step in keyed:
            if step.legs and postings.setdefault(key, step) != step:
                self._refuse(
                    path, f"two different postings have the key {key!r}. A retry must be the same."
                )
        for path, key, _ in keyed:
            if key not in postings:
                self._refuse(path, f"no posting has the key {key!r}. Add it to the one to reverse.")
