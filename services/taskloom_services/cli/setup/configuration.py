"""Merging our entry into an agent's configuration, whichever its format."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Final

from taskloom_services.cli.output import Json
from taskloom_services.cli.setup import jsonc, toml
from taskloom_services.cli.setup.text_file import TextFile

ENTRY: Final = "taskloom"

_REMOTE_FIELDS: Final = {"url", "httpUrl"}

Keys = tuple[str, ...]


def parse(file: TextFile) -> Json:
    content = toml.parse(file) if _is_toml(file) else jsonc.parse(file)
    if not isinstance(content, dict):
        raise file.problem(1, "It must hold an object, in { and }.")
    return content


def with_entry(file: TextFile, servers_key: str, entry: Json) -> str:
    """The file's text with these fields set. Others in the entry, such as a time-out, stay."""
    content, wanted = parse(file), {servers_key: {ENTRY: entry}}
    assign = toml.assign if _is_toml(file) else jsonc.assign
    text = file.text
    for keys, value in list(_merge(file, content, wanted)):
        text = assign(text, keys, value)
    if _REMOTE_FIELDS & content[servers_key][ENTRY].keys():
        hint = "Keep that entry, or remove it and run this again."
        raise file.problem(None, f"Its `{ENTRY}` entry connects over HTTP.", hint)
    if text != file.text and parse(replace(file, text=text)) != content:
        hint = f"Add the entry by hand: {json.dumps(wanted)}"
        raise file.problem(
            None, f"`{servers_key}` is laid out in a way that cannot be added to.", hint
        )
    return text


def _merge(file: TextFile, found: Json, wanted: Json, at: Keys = ()) -> Iterator[tuple[Keys, Any]]:
    """Make `found` hold what is wanted, and tell each assignment that this took."""
    for key, value in wanted.items():
        keys = (*at, key)
        if isinstance(value, dict) and found.get(key) is not None:
            if not isinstance(found[key], dict):
                cause = f"`{'.'.join(keys)}` must hold named fields."
                raise file.problem_at(file.text.find(key), cause)
            yield from _merge(file, found[key], value, keys)
        elif found.get(key) != value:
            found[key] = value
            yield keys, value


def _is_toml(file: TextFile) -> bool:
    return file.name.endswith(".toml")
