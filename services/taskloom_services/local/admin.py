"""The first admin, whose token is kept in `connection.json`."""

import json
from pathlib import Path
from typing import Final

from taskloom.connection import connection_file
from taskloom.errors import Refusal, Unauthenticated
from taskloom.link import Link, result_of
from taskloom.subjects import FIRST_WORKSPACE, SYSTEM
from taskloom.tokens import Token
from taskloom_services.foundation.keys import authenticate
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local.checks import nats_connection, postgres_connection
from taskloom_services.local.files import write_private

ACTOR: Final = "admin"


async def ensure_admin(settings: Settings) -> Token:
    """The stored token if it still works, else a new one. The writer must be running."""
    return await _stored_token(settings) or await _new_token(settings)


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


async def _new_token(settings: Settings) -> Token:
    token = Token.generate(FIRST_WORKSPACE)
    key = {"actor": ACTOR, "role": "admin", "human": True, "secret_hash": token.secret_hash}
    async with (
        nats_connection(",".join(settings.nats_servers)) as nats,
        Link(nats, FIRST_WORKSPACE, SYSTEM) as link,
    ):
        try:
            result_of(await link.command({"id": link.new_id(), "type": "key.create", **key}))
        except Refusal as refusal:
            raise SetupError(f"Cannot create the first admin: {refusal}") from refusal
    return token
