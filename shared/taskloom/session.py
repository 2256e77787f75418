"""Connecting to NATS with a token, and staying connected."""

import asyncio
import contextlib
import json
import ssl
import time
import urllib.error
import urllib.request
from collections.abc import AsyncIterator
from typing import Final

import nats.errors
from nats.aio.client import Client
from nats.protocol.parser import AUTHORIZATION_VIOLATION, PING

from taskloom import tls
from taskloom.connection import START_HINT, Connection
from taskloom.errors import Refusal, Unauthenticated, Unavailable
from taskloom.link import Link
from taskloom.tokens import Token

CONNECT_SECONDS: Final = 5
RECONNECT_SECONDS: Final = 0.25
#: A server that leaves two pings unanswered is given up for another.
PING_SECONDS: Final = 2
#: How long NATS waits for the auth service before it turns a client away.
CALLOUT_SECONDS: Final = 2
#: The time that one server of a cluster is given to let us in.
LOGIN_SECONDS: Final = CALLOUT_SECONDS + 1
PROMPT_SECONDS: Final = 0.9 * CALLOUT_SECONDS
#: One is not proof: a config reload also turns away whoever is connecting at that moment.
REFUSALS_BELIEVED: Final = 2


class _PatientClient(Client):
    """Waits for the server's verdict on its token.

    A server whose auth service is slow may send a PING first. nats-py would take that for
    admission, and then close for good when the refusal comes.
    """

    async def _process_connect_init(self) -> None:
        assert self._transport is not None
        read_line = self._transport.readline  # Only the handshake uses it.

        async def skipping_pings() -> bytes:
            while (line := bytes(await read_line())) == PING:
                pass
            return line

        self._transport.readline = skipping_pings  # type: ignore[method-assign]
        await super()._process_connect_init()


class _Login:
    """Tells a bad key from an outage, though NATS says "Authorization Violation" for both.

    The auth service refuses a bad key at once. When it is down, or cannot reach Postgres, the
    violation comes only after the server has waited for it.
    """

    def __init__(self, token: Token) -> None:
        self._token = token
        self._presented_at = 0.0
        self.refusals = 0
        self._unchecked = False
        self._tls_fault: Exception | None = None

    @property
    def refused(self) -> bool:
        return self.refusals >= REFUSALS_BELIEVED

    def present(self) -> str:
        self._presented_at = time.monotonic()
        return self._token.text

    def note_failure(self, error: Exception) -> None:
        if isinstance(error, ssl.SSLError | nats.errors.SecureConnWantedError):
            self._tls_fault = error
        if AUTHORIZATION_VIOLATION not in str(error).lower():
            return
        if time.monotonic() - self._presented_at < PROMPT_SECONDS:
            self.refusals += 1
        else:
            self._unchecked = True

    def failure(self, nats_url: str) -> Refusal:
        if self.refused:
            return Unauthenticated.bad_key()
        if self._tls_fault:
            return tls.refusal(nats_url, self._tls_fault)
        if self._unchecked:
            message = f"The server at {nats_url} cannot check tokens at the moment."
            return Unavailable(message, "Check it with `taskloom status`, and try again.")
        return Unavailable(f"No Taskloom server answers at {nats_url}.", START_HINT)


@contextlib.asynccontextmanager
async def open_link(connection: Connection, timeout: float) -> AsyncIterator[Link]:
    token = Token.parse(connection.token)
    nats_url = connection.nats_url or await asyncio.to_thread(_find_nats, connection)
    client = _PatientClient()
    link = Link(client, token.workspace, token.key, timeout=timeout)
    try:
        await _connect(link, nats_url, _Login(token))
        async with link:
            yield link
    finally:
        await close_nats(client)


async def close_nats(client: Client) -> None:
    """Close a connection in whatever state it is.

    nats-py raises CancelledError if it has only just lost the server. In a task of its own, that
    cannot pass for a cancellation of the caller.
    """
    await asyncio.gather(client.close(), return_exceptions=True)


async def _connect(link: Link, nats_url: str, login: _Login) -> None:
    """Connect now or fail. From then on, reconnect for as long as the key is good."""
    client = link.nats

    async def on_error(error: Exception) -> None:
        login.note_failure(error)
        if login.refused:
            link.abort(login.failure(nats_url))
            # This makes nats-py give up. Closing from here would not stop its reconnecting.
            client.options["max_reconnect_attempts"] = 1

    async def on_reconnect() -> None:
        login.refusals = 0
        link.resend_all()

    async def on_close() -> None:
        message = f"The server closed the connection: {client.last_error}."
        link.abort(Unavailable(message, "Connect again."))

    servers = nats_url.split(",")
    try:
        await client.connect(
            servers,
            tls=tls.nats_context(servers),
            token=login.present,
            connect_timeout=LOGIN_SECONDS,
            max_reconnect_attempts=REFUSALS_BELIEVED - 1,
            reconnect_time_wait=RECONNECT_SECONDS,  # type: ignore[arg-type]
            ping_interval=PING_SECONDS,
            error_cb=on_error,
            reconnected_cb=on_reconnect,
            closed_cb=on_close,
        )
    except (nats.errors.Error, OSError) as error:
        raise login.failure(nats_url) from error
    login.refusals = 0
    client.options["max_reconnect_attempts"] = -1


def _find_nats(connection: Connection) -> str:
    if not connection.url.startswith(("http://", "https://")):
        return connection.url
    request = urllib.request.Request(f"{connection.url}/v1/connection")
    request.add_unredirected_header("Authorization", f"Bearer {connection.token}")
    context = tls.client_context() if request.type == "https" else None
    try:
        with urllib.request.urlopen(request, timeout=CONNECT_SECONDS, context=context) as response:
            return str(json.load(response)["nats_url"])
    except urllib.error.HTTPError as error:
        if error.headers.get_content_type() == "application/problem+json":
            raise Refusal.from_wire(json.load(error)) from None
        raise Unavailable(f"{connection.url} answered {error.code}.", START_HINT) from error
    except OSError as error:
        if isinstance(cause := getattr(error, "reason", None), ssl.SSLError):
            raise tls.refusal(connection.url, cause) from error
        raise Unavailable(f"No Taskloom server answers at {connection.url}.", START_HINT) from error
