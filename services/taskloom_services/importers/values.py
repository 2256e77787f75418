"""Taking a value as the type that a field needs, however a file spelt it."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Final

from taskloom_services.importers.documents import load_json
from taskloom_services.importers.rows import Json
from taskloom_services.importers.vocabulary import plain

_WIKI_LINK: Final = re.compile(r"\[\[(?:[^\]|#]*/)?([^\]|#/]+?)(?:\.md)?(?:[|#][^\]]*)?]]")
_BULLET: Final = re.compile(r"^\s*(?:[-*+]|\d+[.)])\s+(?:\[.]\s*)?(?:#\d+\s+)?")


class Title(str):
    """The name of one task, though it may have commas or look like several ids."""


def is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def take(record: Json, name: str) -> Any:
    """Remove a value from a record, whatever the letter case of its name."""
    key = name if name in record else next((k for k in record if plain(k) == plain(name)), name)
    return record.pop(key, None)


def text(value: Any) -> str:
    if isinstance(value, list):
        return "\n".join(map(text, value))
    return json.dumps(value) if isinstance(value, dict) else "" if value is None else str(value)


def word(value: Any) -> str:
    return ", ".join(map(word, value)) if isinstance(value, list) else text(value).strip()


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if is_empty(value) else [value]


def structured(value: Any, parse_float: Callable[[str], object] = float) -> Any:
    """A list or a mapping that was written as JSON inside a text, else the value as it is."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with contextlib.suppress(ValueError, RecursionError):
            return load_json(value, parse_float=parse_float)
    return value


def words(value: Any) -> list[str]:
    """A list, which may be written as one text with separators."""
    if isinstance(value := structured(value), list):
        return [text(each) for each in value if not is_empty(each)]
    return [each.strip() for each in re.split(r"[,;\n]", text(value)) if each.strip()]


def lines(value: Any) -> list[str]:
    """A list, which may be written as a text with one item, or bullet, on each line."""
    if isinstance(value := structured(value), list):
        return [text(each) for each in value]
    items = (_BULLET.sub("", line).strip() for line in text(value).splitlines())
    return [item for item in items if item]


def references(value: Any) -> Iterator[str]:
    """The tasks that a value names: by id, by title, or as Obsidian links."""
    if isinstance(value, Title):
        yield str(value)
        return
    if isinstance(value, str) and not _WIKI_LINK.match(value):
        value = structured(value, parse_float=str)  # The task 1.10 is not 1.1.
    if isinstance(value, dict):
        yield from references(value.get("uid") or value.get("id"))
    elif isinstance(value, list):
        for each in value:
            yield from references(each)
    elif linked := _WIKI_LINK.findall(text(value)):
        yield from linked
    else:
        for name in words(text(value)):
            are_ids = all(re.search(r"\d", part) for part in name.split())
            yield from name.split() if are_ids else [name]


def under_headings(parts: Mapping[str, Any]) -> str:
    """Several texts as one, leaving out the empty ones."""
    written = ((heading, text(part).strip()) for heading, part in parts.items())
    return "\n\n".join(f"## {heading}\n\n{part}" for heading, part in written if part)
