"""`/mcp`: streamable HTTP that stores no session, so that any gateway can serve any request."""

import asyncio
import contextlib
import hashlib
import secrets
from collections.abc import AsyncIterator, Awaitable

import anyio
import msgspec
import nats.errors
from mcp.server.streamable_http import MCP_SESSION_ID_HEADER
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from taskloom import limits
from taskloom.link import Json, Link
from taskloom_services.gateway.hosts import require_own_host
from taskloom_services.gateway.http.exchange import bounded_body, callers_link, unless_cut_short
from taskloom_services.gateway.mcp.agent import Agent
from taskloom_services.gateway.mcp.server import Callers, Context, create_server


class Endpoint(Callers):
    """An ASGI application. The refusals that it raises are the HTTP API's to word."""

    def __init__(self) -> None:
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
        await require_own_host(request)
        link = request.state.link = await callers_link(request)
        body = await bounded_body(request)
        match _if_it_concerns_us(body):
            case {"method": "initialize"}:
                send = _naming_the_client(send)
            case {"method": "notifications/cancelled", "params": {"requestId": cancelled}}:
                await link.nats.publish(_cancellations(request, cancelled))
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        await self._manager.handle_request(scope, receive_again, send)

    async def agent(self, context: Context) -> Agent:
        return Agent(_request(context).state.link)

    async def while_wanted(self, context: Context, reply: Awaitable[Json]) -> Json:
        """A cancellation may reach another gateway, so it comes through NATS."""
        request = _request(context)
        link: Link = request.state.link
        cancelled = asyncio.Event()

        async def give_up(_: object) -> None:
            cancelled.set()

        subscription = await link.nats.subscribe(
            _cancellations(request, context.request_id), cb=give_up
        )
        try:
            return await unless_cut_short(request, reply, cancelled.wait())
        finally:
            with anyio.CancelScope(shield=True), contextlib.suppress(nats.errors.Error):
                await subscription.unsubscribe()


def _request(context: Context) -> Request:
    assert isinstance(context.request, Request)
    return context.request


def _if_it_concerns_us(body: bytes) -> object:
    """The message, if it may be a greeting or a cancellation. The SDK reads all others."""
    with contextlib.suppress(ValueError, RecursionError):
        if b"initialize" in body or b"cancelled" in body:
            return msgspec.json.decode(body)
    return None


def _naming_the_client(send: Send) -> Send:
    """Clients repeat this header, which tells apart those that share a key and request ids."""

    async def send_with_name(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message)[MCP_SESSION_ID_HEADER] = secrets.token_hex(16)
        await send(message)

    return send_with_name


def _cancellations(request: Request, request_id: object) -> str:
    sender = request.state.link.sender
    # Hashed, because the caller chose both and must not choose a subject.
    call = (request.headers.get(MCP_SESSION_ID_HEADER), request_id)
    digest = hashlib.sha256(ascii(call).encode()).hexdigest()
    return f"taskloom.mcp.cancelled.{sender.workspace}.{sender.key}.{digest}"
