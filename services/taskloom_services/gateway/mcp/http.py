"""`/mcp`: streamable HTTP with no sessions, so that any gateway can serve any request."""

import asyncio
import contextlib
import hashlib
from collections.abc import AsyncIterator, Awaitable

import anyio
import msgspec
import nats.errors
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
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
        cancelled = asyncio.Event()

        async def give_up(_: object) -> None:
            cancelled.set()

        subscription = await link.nats.subscribe(
            _cancellations(link, context.request_id), cb=give_up
        )
        try:
            return await unless_cut_short(request, reply, cancelled.wait())
        finally:
            with anyio.CancelScope(shield=True), contextlib.suppress(nats.errors.Error):
                await subscription.unsubscribe()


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
