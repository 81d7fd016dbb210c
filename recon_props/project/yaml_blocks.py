"""Reads a key of a fenced YAML block into a pydantic model, with the line of every mistake."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import count
from typing import Any, NoReturn, TypeVar

import yaml
from pydantic import BaseModel, BeforeValidator, TypeAdapter, ValidationError, model_validator
from pydantic.alias_generators import to_camel
from pydantic_core import PydanticCustomError

from recon_props.errors import CannotRun
from recon_props.project.markdown import Document, Fence
from recon_props.project.suggest import suggest

#: Aliases let a few lines stand for billions of values.
MAX_VALUES = 200_000

LOWER = BeforeValidator(lambda given: given.lower() if isinstance(given, str) else given)

T = TypeVar("T")
_KEY = re.compile(r"""^[ \t{]*["']?([\w-]+)["']? *:""", re.M)
_NUMBER = "write a plain number, such as 1000.00, with no symbol or separator"
_ADVICE = {
    "model_type": "write it as {name: value, ...}",
    "dict_type": "write it as {name: value, ...}",
    "list_type": "write it as a list, [...]",
    "too_short": "it has too few items",
    "string_too_short": "it is empty",
    "decimal_parsing": _NUMBER,
    "decimal_type": _NUMBER,
}


def _fold(key: object) -> str:
    return re.sub(r"[\s_-]", "", str(key)).lower()


class Shape(BaseModel):
    """A mapping whose keys may be in any letter case, and must all be known."""

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        names = {_fold(name): name for name in cls.model_fields}
        matched = {}
        for key, value in given.items():
            if _fold(key) not in names:
                advice = suggest(key, (to_camel(name.strip("_")) for name in names.values()))
                advice = _NUMBER if key[:1].isdigit() else f"this key is unknown. {advice}"
                raise PydanticCustomError("key", "{advice}", {"key": key, "advice": advice})
            if names[_fold(key)] in matched:
                raise PydanticCustomError("key", "this key is given twice", {"key": key})
            matched[names[_fold(key)]] = value
        return {name: value for name, value in matched.items() if value is not None}


@dataclass(frozen=True)
class YamlBlock:
    """The value of one top-level key. A path is the keys and indexes that lead into it."""

    document: Document
    first_line: int
    key: yaml.Node
    value: yaml.Node

    def where(self, *path: str | int) -> str:
        return self._at(self._start(path))

    def _start(self, path: tuple[str | int, ...]) -> yaml.Node:
        """The key or list item at `path`, or at as much of it as was written."""
        start, node = self.key, self.value
        for part in path:
            if isinstance(node, yaml.SequenceNode) and isinstance(part, int):
                start = node = node.value[part]
            elif isinstance(node, yaml.MappingNode):
                pairs = [pair for pair in node.value if _fold(pair[0].value) == _fold(part)]
                start, node = pairs[0] if pairs else (start, node)
        return start

    def refuse(self, path: tuple[str | int, ...], message: str) -> NoReturn:
        raise CannotRun(f"{self.where(*path)}: {message}") from None

    def read(self, shape: type[T]) -> T:
        try:
            return TypeAdapter(shape).validate_python(self._data(self.value, count()))
        except RecursionError:
            self.refuse((), "this block holds itself. Remove the alias that does so.")
        except ValidationError as invalid:
            error = invalid.errors()[0]
        path = error["loc"] + ((error["ctx"]["key"],) if error["type"] == "key" else ())
        keys = [part.strip("_") for part in path if isinstance(part, str)] or [self.key.value]
        if error["type"] == "missing":
            owner = f" of {keys[-2]}" if keys[1:] else ""
            self.refuse(path, f"`{to_camel(keys[-1])}`{owner} is missing. Add it.")
        given = f" is {error['input']!r}" if isinstance(error["input"], str) else ""
        advice = _ADVICE.get(error["type"], error["msg"].removeprefix("Value error, "))
        advice = advice.replace("Input should", "it must").removesuffix(".")
        written = self._start(path).value
        name = written if isinstance(written, str) and written != error["input"] else keys[-1]
        self.refuse(path, f"`{name}`{given}: {advice}{'' if advice.endswith('?') else '.'}")

    def _at(self, node: yaml.Node) -> str:
        return self.document.where(self.first_line + node.start_mark.line)

    def _data(self, node: yaml.Node, seen: Iterator[int]) -> Any:
        """Scalars stay text, so that 0.10 is never a float, nor the account `no` a boolean."""
        if next(seen) > MAX_VALUES:
            self.refuse((), f"this block is over the limit of {MAX_VALUES:,} values. Shorten it.")
        if isinstance(node, yaml.SequenceNode):
            return [self._data(item, seen) for item in node.value]
        if not isinstance(node, yaml.MappingNode):
            return None if node.tag.endswith(":null") else node.value.strip()
        data = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise CannotRun(f"{self._at(key)}: a key must be a name. Remove its brackets.")
            if key.value in data:
                raise CannotRun(f"{self._at(key)}: `{key.value}` is given twice. Keep one.")
            data[key.value] = self._data(value, seen)
        return data


def find_blocks(document: Document, key: str) -> list[YamlBlock]:
    """Each fenced block's value for `key`. One that stands where we do not read is an error."""
    found: list[YamlBlock] = []
    fenced: set[int] = set()
    for fence in document.blocks:
        if not isinstance(fence, Fence):
            continue
        fenced.update(range(fence.line, fence.line + fence.content.count("\n") + 1))
        if fence.language in ("", "yaml", "yml", "json", "text"):
            found += _in_fence(document, fence, key)
    for line, text in enumerate(document.lines[:-1], 1):
        name, colon, rest = text.partition(":")
        nested = not rest.strip() and re.match(r"\s+\w+:|\s*- id:", document.lines[line])
        opens = colon and (nested or rest.strip().startswith(("{", "[{")))
        if opens and _fold(name) == _fold(key) and line not in fenced:
            raise CannotRun(
                f"{document.where(line)}: `{key}` is not in a fenced block. "
                "Put a line of ```yaml above it and a line of ``` below."
            )
    return found


def _in_fence(document: Document, fence: Fence, key: str) -> list[YamlBlock]:
    keys = {_fold(match[1]): match for match in _KEY.finditer(fence.content)}
    nearest = get_close_matches(_fold(key), keys, n=1, cutoff=0.9)
    if not nearest:
        return []
    try:
        tops = list(yaml.compose_all(fence.content, yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
        raise CannotRun(
            f"{document.where(fence.line + (mark.line if mark else 0))}: this is not YAML: "
            f"{problem}. Indent with spaces, close each bracket, and quote text that has a colon."
        ) from None
    pairs = [pair for top in tops if isinstance(top, yaml.MappingNode) for pair in top.value]
    ours = [YamlBlock(document, fence.line, *p) for p in pairs if _fold(p[0].value) == _fold(key)]
    if not ours:
        match = keys[nearest[0]]
        line = fence.line + fence.content.count("\n", 0, match.start())
        raise CannotRun(
            f"{document.where(line)}: `{match[1]}` is not read here. "
            f"Write `{key}:` at the top level of the block."
        )
    return ours
