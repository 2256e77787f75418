"""Reading a YAML or JSON file that a person wrote, without guessing at the types of its values."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, Final, Self

import yaml

from taskloom import limits
from taskloom.errors import InvalidCommand, LimitExceeded

DEPTH_MAX: Final = 2 * limits.METADATA_DEPTH
_TOO_DEEP: Final = "It is nested too deeply."

Location = Sequence[str | int]

_LOADER: Final = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULL_TAG: Final = "tag:yaml.org,2002:null"
_MERGE_TAG: Final = "tag:yaml.org,2002:merge"
_JSON_LITERAL: Final = re.compile(r"true|false|-?(0|[1-9]\d{0,17})(\.\d+)?(e[+-]?\d\d?)?")
#: As a model writes a plan. The line ends stay, so that lines keep their numbers.
_CODE_FENCE: Final = re.compile(r"(\s*)```\w*[ \t]*(\r?\n.*\n)```", re.S)
_JSON_STRING: Final = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_OVER_LIMIT: Final = f"over the limit of {limits.MESSAGE_BYTES // limits.MIB} MiB"


class Bare(str):
    """A value without quotes, as it was typed: `1.10` is not 1.1, and `no` is not false."""


class _RepeatedKey(Exception):
    pass


@dataclass(frozen=True)
class Document:
    name: str
    text: str

    @classmethod
    def read(cls, file: BinaryIO, name: str) -> Self:
        content = file.read(limits.MESSAGE_BYTES + 1)
        if len(content) > limits.MESSAGE_BYTES:
            raise LimitExceeded(f"{name} is {_OVER_LIMIT}.", "Split it into several plans.")
        text = cls.decode(content, name).text
        fenced = _CODE_FENCE.fullmatch(text.rstrip())
        return cls(name, "".join(fenced.groups()) if fenced else text)

    @classmethod
    def decode(cls, content: bytes, name: str, encoding: str | None = None) -> Self:
        try:
            return cls(name, content.decode(encoding or "utf-8-sig"))
        except UnicodeDecodeError as error:
            line = content.count(b"\n", 0, error.start) + 1
            raise InvalidCommand(
                f"{name}:{line}: This is not {encoding or 'UTF-8'} text.", "Save the file as UTF-8."
            ) from None

    def parse(self) -> Any:
        if self._is_json:
            self._check_count(_JSON_STRING.sub("", self.text).count(","), None)
            return self.parse_json()
        root = self._compose(self.text)
        try:
            return root and _shallow(self._value(root))
        except RecursionError:
            raise self.problem(None, _TOO_DEEP) from None

    def line_of(self, location: Location) -> int | None:
        """The line of a value, or of the nearest one around it."""
        node = self._outline()
        line = _line(node.start_mark) if node else None
        for step in location:
            if (found := dict(_children(node)).get(step)) is None:
                break
            line, node = found
        return line

    def place(self, line: int | None) -> str:
        return f"{self.name}:{line}" if line else self.name

    def problem(self, line: int | None, cause: str, hint: str = "") -> InvalidCommand:
        hint = hint or "Correct the file. Nothing was changed."
        return InvalidCommand(f"{self.place(line)}: {cause}", hint, file=self.name, line=line)

    @property
    def _is_json(self) -> bool:
        # Tabs and surrogate pairs are legal in JSON, and not in YAML.
        name = self.name.lower()
        looks_like_it = self.text.lstrip().startswith("{") and not name.endswith((".yaml", ".yml"))
        return name.endswith(".json") or looks_like_it

    def parse_json(self) -> Any:
        try:
            return load_json(
                self.text,
                parse_int=Bare,
                parse_float=Bare,
                parse_constant=str,
                object_pairs_hook=_distinct,
            )
        except json.JSONDecodeError as error:
            cause = (
                f"This is not valid JSON: {error.msg.removesuffix(' at')} (column {error.colno})."
            )
            hint = "JSON needs double quotes, and allows no comment and no comma before ] or }."
            raise self.problem(error.lineno, cause, hint) from None
        except RecursionError:
            raise self.problem(None, _TOO_DEEP) from None
        except _RepeatedKey as repeated:
            if outline := self._outline():
                self._value(outline)  # Refuses it too, and knows the line.
            raise self.problem(None, f"`{repeated}` is given twice.") from None

    def _outline(self) -> yaml.Node | None:
        """Only the YAML parser keeps line numbers, and it reads nearly all JSON."""
        text = self.text.replace("\t", " ").replace("\\u", "\\\\") if self._is_json else self.text
        try:
            return self._compose(text)
        except InvalidCommand:
            return None

    def _compose(self, text: str) -> yaml.Node | None:
        try:
            self._check_expansion(text)
            root: yaml.Node | None = yaml.compose(text, _LOADER)
        except yaml.MarkedYAMLError as error:
            cause = ", ".join(filter(None, (error.context, error.problem)))
            hint = "Indent with spaces, and quote a text that holds ': ' or starts with a symbol."
            if ":\xa0" in text:
                hint = "Replace the no-break spaces, which come with text copied from a web page."
            raise self.problem(
                _line(error.problem_mark), f"This is not valid YAML: {cause}.", hint
            ) from None
        except yaml.reader.ReaderError as error:
            line = text.count("\n", 0, text.find(chr(error.character))) + 1
            raise self.problem(line, "It holds a control character.") from None
        return root

    def _check_expansion(self, text: str) -> None:
        """Aliases can make a small file huge, and deep nesting overflows libyaml's stack."""
        size = 0
        sizes: dict[str | None, int] = {}
        unfinished: list[tuple[str | None, int]] = []
        for count, event in enumerate(yaml.parse(text, _LOADER)):
            self._check_count(count, event.start_mark)
            if isinstance(event, yaml.AliasEvent):
                size += sizes.get(event.anchor, 0)
            elif isinstance(event, yaml.ScalarEvent):
                sizes[event.anchor] = len(event.value) + len('"", ')
                size += sizes[event.anchor]
            elif isinstance(event, yaml.CollectionStartEvent):
                unfinished.append((event.anchor, size))
                size += len("[], ")
            elif isinstance(event, yaml.CollectionEndEvent):
                anchor, size_before = unfinished.pop()
                sizes[anchor] = size - size_before
            if len(unfinished) > DEPTH_MAX:
                raise self.problem(_line(event.start_mark), _TOO_DEEP)
            if size > limits.MESSAGE_BYTES:
                cause = f"With its aliases written out, it is {_OVER_LIMIT}."
                raise self.problem(_line(event.start_mark), cause)

    def _check_count(self, values: int, mark: Any) -> None:
        """A value takes a hundred times the room that it has in the file."""
        if values > limits.PLAN_VALUES:
            cause = f"It is over the limit of {limits.PLAN_VALUES:,} values."
            raise self.problem(mark and _line(mark), cause, "Split it into several plans.")

    def _value(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return [self._value(item) for item in node.value]
        if isinstance(node, yaml.ScalarNode):
            return None if node.tag == _NULL_TAG else node.value if node.style else Bare(node.value)
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for key, value in node.value:
            line = _line(key.start_mark)
            if key.tag == _MERGE_TAG:
                merged = self._merged(value, line) | merged
            elif not isinstance(key, yaml.ScalarNode):
                raise self.problem(line, "A field's name must be text.", "Put the text in quotes.")
            elif key.value in own:
                hint = "Remove one, or add the `-` that starts the next task."
                raise self.problem(line, f"`{key.value}` is given twice.", hint)
            else:
                own[key.value] = self._value(value)
        return merged | own

    def _merged(self, node: yaml.Node, line: int) -> dict[str, Any]:
        value = self._value(node)
        sources = value if isinstance(value, list) else [value]
        if not all(isinstance(source, dict) for source in sources):
            raise self.problem(line, "`<<` must name a group of fields.")
        return {key: item for source in reversed(sources) for key, item in source.items()}


def load_json(text: str, **hooks: Any) -> Any:
    value = json.loads(text, **hooks)
    return _shallow(value) if text.count("[") + text.count("{") > DEPTH_MAX else value


def _shallow(value: Any) -> Any:
    """Raises `RecursionError` here, rather than in whatever walks the value later."""
    level = [value]
    for _ in range(DEPTH_MAX + 1):
        groups = [each for each in level if isinstance(each, dict | list)]
        if not groups:
            return value
        level = [
            item for each in groups for item in (each.values() if isinstance(each, dict) else each)
        ]
    raise RecursionError("it is nested too deeply")


def with_literals(value: Any) -> Any:
    """For `metadata`, where no field's type says that a bare value is a number or a boolean."""
    if isinstance(value, dict):
        return {name: with_literals(item) for name, item in value.items()}
    if isinstance(value, list):
        return [with_literals(item) for item in value]
    if isinstance(value, Bare) and _JSON_LITERAL.fullmatch(value.lower()):
        return json.loads(value.lower())
    # A subclass of `str` cannot be encoded.
    return str(value) if isinstance(value, str) else value


def _line(mark: Any) -> int:
    return int(mark.line) + 1


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        raise _RepeatedKey(Counter(key for key, _ in pairs).most_common(1)[0][0])
    return fields


def _children(node: yaml.Node | None) -> Iterator[tuple[str | int, tuple[int, yaml.Node]]]:
    if isinstance(node, yaml.MappingNode):
        for key, value in node.value:
            yield str(key.value), (_line(key.start_mark), value)
    elif isinstance(node, yaml.SequenceNode):
        for index, item in enumerate(node.value):
            yield index, (_line(item.start_mark), item)
