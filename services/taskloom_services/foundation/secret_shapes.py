"""Secrets that can be told by their shape."""

from typing import Final

HIDDEN: Final = "[secret]"
#: Taskloom's and GitHub's tokens, and logins in URLs.
SECRET_SHAPES: Final = (
    r"tl\.[\w-]{1,64}\.[\w-]{1,64}\.[\w-]{32,128}",
    r"\bgh[opsur]_[\w.-]{20,}",
    r"(?<=://)[^\s/:@]{1,256}:[^\s/@]{1,1024}(?=@)",
)
