"""Connecting to NATS with a token, and staying connected."""

import asyncio
import contextlib
import json
import urllib.error
import urllib.request
from collections.abc import AsyncIterator
from typing import Final

import nats.errors
from nats.aio.client import Client

from taskloom.connection import START_HINT, Connection
from taskloom.errors import Refusal, Unauthenticated, Unavailable
from taskloom.link import Link
from taskloom.tokens import Token

CONNECT_SECONDS: Final = 5
RECONNECT_SECONDS: Final = 0.25


@contextlib.asynccontextmanager
async def open_link(connection: Connection, timeout: float) -> AsyncIterator[Link]:
    token = Token.parse(connection.token)
    nats_url = connection.nats_url or await asyncio.to_thread(_find_nats, connection)
    client = Client()
    link = Link(client, token.workspace, token.key, timeout=timeout)
    refused = False

    async def on_error(error: Exception) -> None:
        nonlocal refused
        refused = "authorization violation" in str(error).lower()

    async def on_reconnect() -> None:
        link.resend_all()

    try:
        await client.connect(
            nats_url.split(","),
            token=token.text,
            connect_timeout=CONNECT_SECONDS,
            max_reconnect_attempts=1,
            reconnect_time_wait=RECONNECT_SECONDS,  # type: ignore[arg-type]
            ping_interval=10,
            error_cb=on_error,
            reconnected_cb=on_reconnect,
        )
    except (nats.errors.Error, OSError) as error:
        await client.close()
        if refused:
            raise Unauthenticated.bad_key() from error
        raise Unavailable(f"No Taskloom server answers at {nats_url}.", START_HINT) from error
    client.options["max_reconnect_attempts"] = -1
    try:
        async with link:
            yield link
    finally:
        with contextlib.suppress(nats.errors.Error, OSError):
            await client.close()


def _find_nats(connection: Connection) -> str:
    if not connection.url.startswith(("http://", "https://")):
        return connection.url
    request = urllib.request.Request(f"{connection.url}/v1/connection")
    request.add_unredirected_header("Authorization", f"Bearer {connection.token}")
    try:
        with urllib.request.urlopen(request, timeout=CONNECT_SECONDS) as response:
            return str(json.load(response)["nats_url"])
    except urllib.error.HTTPError as error:
        if error.headers.get_content_type() == "application/problem+json":
            raise Refusal.from_wire(json.load(error)) from None
        raise Unavailable(f"{connection.url} answered {error.code}.", START_HINT) from error
    except OSError as error:
        raise Unavailable(f"No Taskloom server answers at {connection.url}.", START_HINT) from error
