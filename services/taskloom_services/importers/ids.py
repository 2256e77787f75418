"""Making ids that Taskloom accepts. The same text always gives the same id."""

import hashlib
import re
import unicodedata
from typing import Final

SLUG_CHARACTERS: Final = 40


def id_from(title: str, fallback: str) -> str:
    title = unicodedata.normalize("NFC", title.lower())  # An é may be one character or two.
    words = title.split()
    slug = "-".join(re.findall(r"[a-z0-9]+", title))[:SLUG_CHARACTERS].strip("-")
    if slug and slug == "-".join(words):
        return slug
    # The slug lost something, so "C port" and "C++ port" would get one id.
    digest = hashlib.sha256(" ".join(words).encode(errors="replace")).hexdigest()[:6]
    return f"{slug or fallback}-{digest}"
