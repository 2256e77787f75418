"""Admin keys that no admin asked for. `up` keeps the first one's token in `connection.json`."""

import json
import re
from pathlib import Path
from typing import Final

from taskloom.connection import connection_file
from taskloom.errors import Refusal, Unauthenticated
from taskloom.link import Link, result_of
from taskloom.subjects import FIRST_WORKSPACE, SUBJECT_PART, SYSTEM
from taskloom.tokens import Token
from taskloom_services.foundation.keys import authenticate
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local.checks import nats_connection, postgres_connection
from taskloom_services.local.files import write_private

ACTOR: Final = "admin"


async def ensure_admin(settings: Settings) -> Token:
    """The stored token if it still works, else a new one. The writer must be running."""
    return await _stored_token(settings) or await new_admin(settings, FIRST_WORKSPACE, ACTOR)


async def new_admin(settings: Settings, workspace: str, actor: str) -> Token:
    """The services' NATS account may act as `system`, so this takes no token."""
    if not re.fullmatch(SUBJECT_PART, workspace):
        raise SetupError(f"{workspace!r} is not a workspace's name.")
    token = Token.generate(workspace)
    key = {"actor": actor, "role": "admin", "human": True, "secret_hash": token.secret_hash}
    async with (
        nats_connection(",".join(settings.nats_servers)) as nats,
        Link(nats, workspace, SYSTEM) as link,
    ):
        try:
            result_of(await link.command({"id": link.new_id(), "type": "key.create", **key}))
        except Unauthenticated:
            raise SetupError(f"There is no workspace {workspace}.") from None
        except Refusal as refusal:
            raise SetupError(f"Cannot create the admin: {refusal}") from refusal
    return token


def write_connection(home: Path, url: str, nats_url: str, token: Token) -> None:
    admin = {"workspace": token.workspace, "key": token.key, "token": token.text}
    content = {"url": url, "nats_url": nats_url, **admin}
    write_private(connection_file(home), json.dumps(content, indent=2) + "\n")


async def _stored_token(settings: Settings) -> Token | None:
    try:
        token = Token.parse(str(json.loads(connection_file(settings.home).read_bytes())["token"]))
    except (FileNotFoundError, ValueError, LookupError, TypeError, Unauthenticated):
        return None
    async with postgres_connection(settings.dsn) as connection:
        try:
            await authenticate(connection, token)
        except Unauthenticated:
            return None
    return token
