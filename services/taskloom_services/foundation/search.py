"""How text becomes words, for both the index and the search."""

import re
import unicodedata
from typing import Final

WORD_CHARACTERS: Final = 48

# Chinese and Japanese have no spaces, so each of their characters is a word.
_IDEOGRAPHS: Final = "\u3040-\u30ff\u3400-\u9fff"
_WORD: Final = re.compile(rf"[{_IDEOGRAPHS}]|[^\W_{_IDEOGRAPHS}]+")
_ACCENTS: Final = re.compile("[\u0300-\u036f]")


def words(text: str) -> list[str]:
    """The distinct words, without case or accents. None holds a quote or an operator."""
    plain = text.casefold()
    if not plain.isascii():
        plain = _ACCENTS.sub("", unicodedata.normalize("NFD", plain))
        plain = unicodedata.normalize("NFC", plain)
    return [word[:WORD_CHARACTERS] for word in dict.fromkeys(_WORD.findall(plain))]


def prefix_query(text: str) -> str:
    """A tsquery that matches when each word of `text` begins some word."""
    return " & ".join(f"{word}:*" for word in words(text))
