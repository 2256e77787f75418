"""Putting what people wrote into Markdown."""

import re
import unicodedata
from typing import Final

# Whatever can start a link, a tag, emphasis, a cell or a formula in CommonMark, GitHub or Obsidian.
_MARKUP: Final = re.compile(r"[\\`*\[\]<>|~&$#%=^!@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_BIDI_CONTROLS: Final = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def escaped(text: str) -> str:
    """Somebody's words, as one line that renders as they typed it."""
    if not text.isprintable():
        text = "".join(
            " " if char in _BIDI_CONTROLS or unicodedata.category(char) == "Cc" else char
            for char in text
        )
    return _MARKUP.sub(lambda match: "\\" + match[0], " ".join(text.split()))
