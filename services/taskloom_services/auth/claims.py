"""NATS's JWTs. General JWT libraries do not know their algorithm, `ed25519-nkey`."""

import base64
from typing import Any, Final

import nkeys

from taskloom.wire import from_json, to_json

Claims = dict[str, Any]

_HEADER: Final = to_json({"typ": "JWT", "alg": "ed25519-nkey"})
_VERSION: Final = 2


class Issuer:
    """Signs claims with the account nkey that the server's `auth_callout` names."""

    def __init__(self, seed: str) -> None:
        self._keys = nkeys.from_seed(seed.encode())

    def sign(self, kind: str, body: Claims, **registered: str | int) -> str:
        claims = {
            **registered,
            "iss": self._keys.public_key.decode(),
            "nats": {**body, "type": kind, "version": _VERSION},
        }
        signed = b".".join(map(_encode, (_HEADER, to_json(claims))))
        return (signed + b"." + _encode(self._keys.sign(signed))).decode()


def read_body(jwt: bytes) -> Claims:
    """The signature goes unchecked, because only the server can publish a callout."""
    body: Claims = from_json(base64.urlsafe_b64decode(jwt.split(b".")[1] + b"=="))["nats"]
    return body


def _encode(part: bytes) -> bytes:
    return base64.urlsafe_b64encode(part).rstrip(b"=")
