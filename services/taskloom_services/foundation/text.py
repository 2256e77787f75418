"""Making what programs print safe to store and to show."""

import re
from typing import Final

_ESCAPE_SEQUENCE: Final = r"\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)"
_CONTROL_CHARACTER: Final = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"
_NOT_TEXT: Final = re.compile(f"{_ESCAPE_SEQUENCE}|{_CONTROL_CHARACTER}")


def clean(text: str) -> str:
    """The text without anything that a terminal would obey."""
    return _NOT_TEXT.sub("", text)


def clean_output(text: str) -> str:
    """Like `clean`, and each redraw of a progress line becomes a line."""
    return clean(re.sub(r"\r+\n?", "\n", text))
