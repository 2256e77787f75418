"""Reading a taskloom.toml, which may have come with a repository that somebody else wrote."""

import tomllib
from pathlib import Path
from typing import Any, Final

from taskloom import limits
from taskloom.errors import InvalidCommand, LimitExceeded

#: `tomllib` needs memory as the square of the number of parts in a dotted key.
_DOTS_IN_A_LINE: Final = 250
_HINT: Final = "Correct the file."


def read_config(path: Path) -> dict[str, Any]:
    text = _text_of(path)
    try:
        if all(line.count(".") <= _DOTS_IN_A_LINE for line in text.split("\n")):
            return tomllib.loads(text)
        cause = f"a line has over {_DOTS_IN_A_LINE} dots, as if a key were nested too deeply"
    except RecursionError:
        cause = "it is nested too deeply"
    except ValueError as error:
        cause = str(error)
    raise InvalidCommand(f"{path} is not valid TOML: {cause}.", _HINT)


def _text_of(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(limits.CONFIG_BYTES + 1)
        if len(content) > limits.CONFIG_BYTES:
            limit = limits.CONFIG_BYTES // limits.KIB
            raise LimitExceeded(f"{path} is over the limit of {limit} KiB.", "Shorten it.")
        return content.decode("utf-8-sig")
    except OSError as error:
        hint = "Check its permissions."
        raise InvalidCommand(f"Cannot read {path}: {error.strerror}.", hint) from None
    except UnicodeDecodeError:
        raise InvalidCommand(f"{path} is not UTF-8 text.", "Save it as UTF-8.") from None
