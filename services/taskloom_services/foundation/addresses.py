"""Which addresses a secret, or a key to trust, may travel to and from."""

from typing import Final
from urllib.parse import urlsplit

_LOOPBACK: Final = ("localhost", "127.0.0.1", "::1")


def is_tamper_proof(url: str) -> bool:
    """Whether it is https, or http that stays on this machine."""
    try:
        address = urlsplit(url)
    except ValueError:
        return False
    if address.scheme == "http":
        return address.hostname in _LOOPBACK
    return address.scheme == "https" and bool(address.hostname)
