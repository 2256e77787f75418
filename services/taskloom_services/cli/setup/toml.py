"""Setting values in TOML, with its comments and layout kept."""

import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.exceptions import ParseError, TOMLKitError
from tomlkit.items import InlineTable

from taskloom_services.cli.setup.text_file import TextFile


def parse(file: TextFile) -> Any:
    try:
        tomlkit.parse(file.text)
        return tomllib.loads(file.text)  # The stricter of the two, but it keeps no line number.
    except (TOMLKitError, tomllib.TOMLDecodeError) as error:
        line = error.line if isinstance(error, ParseError) else None
        raise file.problem(line, f"This is not valid TOML: {error}.") from None


def assign(text: str, keys: Sequence[str], value: Any) -> str:
    """Set the value at these keys. All but the last must lead to tables."""
    table: Any
    document = table = tomlkit.parse(text)
    for key in keys[:-1]:
        table = table[key]
    # Among dotted keys, a table's header would capture the lines after it.
    is_dotted = any(key and key.key == keys[0] and key.is_dotted() for key, _ in document.body)
    if isinstance(value, dict) and (is_dotted or isinstance(table, InlineTable)):
        fields, value = value, tomlkit.inline_table()
        value.update(fields)
    table[keys[-1]] = value
    return tomlkit.dumps(document)
