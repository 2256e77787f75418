"""`/mcp`: streamable HTTP with no sessions, so that any gateway can serve any request."""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncIterator, Awaitable
from typing import Final

import anyio
import msgspec
import nats.errors
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from mcp.server.transport_security import TransportSecurityMiddleware, TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from taskloom import limits
from taskloom.errors import Forbidden, Unavailable
from taskloom.link import Json, Link
from taskloom_services.foundation.settings import Settings
from taskloom_services.gateway.http.exchange import bounded_body, callers_link
from taskloom_services.gateway.mcp.agent import Agent
from taskloom_services.gateway.mcp.server import Callers, Context, create_server

_LOOPBACK: Final = ("localhost", "127.0.0.1", "[::1]")


class Endpoint(Callers):
    """An ASGI application. The refusals that it raises are the HTTP API's to word."""

    def __init__(self, settings: Settings) -> None:
        self._hosts = TransportSecurityMiddleware(_transport_security(settings))
        self._manager = StreamableHTTPSessionManager(
            create_server(self),
            stateless=True,
            json_response=True,
            max_request_body_size=limits.MESSAGE_BYTES,
        )

    @contextlib.asynccontextmanager
    async def lifespan(self, _app: object) -> AsyncIterator[None]:
        async with self._manager.run():
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        if await self._hosts.validate_request(request):
            raise Forbidden(
                "The request's Host or Origin is not one of this server's names.",
                "If it should be, add it to TASKLOOM_ALLOWED_HOSTS on the server.",
            )
        link = request.state.link = await callers_link(request)
        body = await bounded_body(request)
        if (cancelled := _cancelled_request(body)) is not None:
            await link.nats.publish(_cancellations(link, cancelled))
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._manager.handle_request(scope, receive_again, send)

    async def agent(self, context: Context) -> Agent:
        return Agent(_request(context).state.link)

    async def while_wanted(self, context: Context, reply: Awaitable[Json]) -> Json:
        """With no session, a cancellation may reach another gateway, so it comes through NATS."""
        request = _request(context)
        link: Link = request.state.link
        stopping = request.app.state.stopping
        wanted = anyio.CancelScope()

        async def give_up(_: object) -> None:
            wanted.cancel()

        subscription = await link.nats.subscribe(
            _cancellations(link, context.request_id), cb=give_up
        )
        # The body has been read, so the next thing to be received is the disconnection.
        ends = [asyncio.ensure_future(each) for each in (request.receive(), stopping.wait())]
        for end in ends:
            end.add_done_callback(lambda _: wanted.cancel())
        try:
            with wanted:
                return await reply
        finally:
            for end in ends:
                end.cancel()
            with anyio.CancelScope(shield=True), contextlib.suppress(nats.errors.Error):
                await subscription.unsubscribe()
        raise Unavailable("The wait was cut short, and changed nothing.", "Call again.")


def _request(context: Context) -> Request:
    assert isinstance(context.request, Request)
    return context.request


def _cancelled_request(body: bytes) -> object:
    """The id of the request that this message cancels, if it is such a message."""
    with contextlib.suppress(ValueError, RecursionError):
        match msgspec.json.decode(body) if b"cancelled" in body else None:
            case {"method": "notifications/cancelled", "params": {"requestId": request_id}}:
                return request_id
    return None


def _cancellations(link: Link, request_id: object) -> str:
    # Hashed, because the caller chose the id and must not choose a subject.
    digest = hashlib.sha256(ascii(request_id).encode()).hexdigest()
    return f"taskloom.mcp.cancelled.{link.sender.workspace}.{link.sender.key}.{digest}"


def _transport_security(settings: Settings) -> TransportSecuritySettings:
    names = (*_LOOPBACK, settings.host, *settings.allowed_hosts)
    hosts = [name + port for name in names for port in ("", ":*")]
    origins = [f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts]
    return TransportSecuritySettings(allowed_hosts=hosts, allowed_origins=origins)
