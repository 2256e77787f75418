"""Tokens. Whoever asks for a key makes its secret, so that only the hash ever travels."""

import hashlib
import re
import secrets
from typing import Final, NamedTuple, Self

from taskloom.errors import Unauthenticated
from taskloom.subjects import SUBJECT_PART

_TOKEN: Final = re.compile(rf"tl\.({SUBJECT_PART})\.({SUBJECT_PART})\.([A-Za-z0-9_-]{{32,128}})")
_JWT: Final = re.compile(r"ey[A-Za-z0-9_-]+\.[A-Za-z0-9_-]+\.[A-Za-z0-9_-]*")


def is_sign_on_token(text: str) -> bool:
    """Whether it has the shape of a provider's access token, which only the gateway can check."""
    return _JWT.fullmatch(text) is not None


def hash_secret(secret: str) -> str:
    # A secret is 256 random bits, so a slow password hash would add nothing.
    return hashlib.sha256(secret.encode()).hexdigest()


def key_id(secret_hash: str) -> str:
    return f"k{secret_hash[:15]}"


class Token(NamedTuple):
    workspace: str
    key: str
    secret: str

    @classmethod
    def generate(cls, workspace: str) -> Self:
        return cls.of(workspace, secrets.token_urlsafe(32))

    @classmethod
    def of(cls, workspace: str, secret: str) -> Self:
        return cls(workspace, key_id(hash_secret(secret)), secret)

    @classmethod
    def parse(cls, text: str) -> Self:
        match = _TOKEN.fullmatch(text.strip())
        if match is None and is_sign_on_token(text.strip()):
            raise Unauthenticated(
                "This connects to NATS, which does not take sign-on tokens.",
                "Use a token from `taskloom key create`.",
            )
        if match is None:
            raise Unauthenticated(
                "That is not a Taskloom token.",
                "One looks like tl.<workspace>.<key>.<secret>; `taskloom key create` makes one.",
            )
        return cls(*match.groups())

    @property
    def secret_hash(self) -> str:
        return hash_secret(self.secret)

    @property
    def text(self) -> str:
        return f"tl.{self.workspace}.{self.key}.{self.secret}"

    def __repr__(self) -> str:
        return f"Token(workspace={self.workspace!r}, key={self.key!r})"
