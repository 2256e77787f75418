"""The NATS accounts, and the part of `nats-server.conf` that declares them.

Within one account a subject does not prove its sender: a client can have the server store a reply
under any subject. So clients have an account of their own, with no JetStream.
"""

import json
import secrets
from typing import Final, Self

import nkeys
from pydantic import BaseModel, ConfigDict, Field

from taskloom import subjects
from taskloom.session import CALLOUT_SECONDS

SERVICES_ACCOUNT: Final = "SERVICES"
CLIENTS_ACCOUNT: Final = "CLIENTS"
SYSTEM_ACCOUNT: Final = "SYS"

SERVICES_USER: Final = "services"
SYSTEM_USER: Final = "system"

_FROM_CLIENTS: Final = (f"{subjects.COMMANDS}.*.*.*", f"{subjects.QUERIES}.*.*.*")
_TO_CLIENTS: Final = (
    f"{subjects.REPLIES}.*.*.*",
    subjects.events("*"),
    subjects.board("*"),
    subjects.transcript("*"),
)


class NatsCredentials(BaseModel):
    model_config = ConfigDict(frozen=True, hide_input_in_errors=True)

    services_password: str = Field(repr=False)
    system_password: str = Field(repr=False)
    issuer_seed: str = Field(repr=False)
    """The account nkey that signs answers to the auth callout."""

    @classmethod
    def generate(cls) -> Self:
        seed = nkeys.encode_seed(secrets.token_bytes(32), nkeys.PREFIX_BYTE_ACCOUNT)
        return cls(
            services_password=secrets.token_hex(32),
            system_password=secrets.token_hex(32),
            issuer_seed=seed.decode(),
        )


def accounts_config(credentials: NatsCredentials) -> str:
    """The `accounts`, `system_account` and `authorization` settings. They hold passwords."""
    shared = [("service", subject) for subject in _FROM_CLIENTS]
    shared += [("stream", subject) for subject in _TO_CLIENTS]
    settings = {
        "accounts": {
            SERVICES_ACCOUNT: {
                "jetstream": "enabled",
                "users": [{"user": SERVICES_USER, "password": credentials.services_password}],
                "exports": [
                    {kind: subject, "accounts": [CLIENTS_ACCOUNT]} for kind, subject in shared
                ],
            },
            CLIENTS_ACCOUNT: {
                "imports": [
                    {kind: {"account": SERVICES_ACCOUNT, "subject": subject}}
                    for kind, subject in shared
                ],
            },
            SYSTEM_ACCOUNT: {
                "users": [{"user": SYSTEM_USER, "password": credentials.system_password}],
            },
        },
        "system_account": SYSTEM_ACCOUNT,
        "authorization": {
            "timeout": CALLOUT_SECONDS,
            "auth_callout": {
                "issuer": nkeys.from_seed(credentials.issuer_seed.encode()).public_key.decode(),
                "account": SERVICES_ACCOUNT,
                "auth_users": [SERVICES_USER, SYSTEM_USER],
            },
        },
    }
    return "".join(f"{name}: {json.dumps(value, indent=2)}\n" for name, value in settings.items())
