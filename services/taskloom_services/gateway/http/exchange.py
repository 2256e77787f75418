"""What every route needs from a request, and its plain response."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any, TypeVar

from fastapi import HTTPException, Request, Response

from taskloom import limits
from taskloom.errors import InvalidCommand, Unauthenticated, Unavailable
from taskloom.link import Json, Link, wait_seconds
from taskloom.messages import message_too_large
from taskloom.wire import from_json, to_json
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.access import Access, Credential
from taskloom_services.gateway.browser import cookies
from taskloom_services.gateway.browser.passes import Pass, Purpose

Send = Callable[[Link, list[Any]], Awaitable[list[Json]]]
_Answer = TypeVar("_Answer")


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


def access_of(request: Request) -> Access:
    access: Access = request.app.state.access
    return access


async def session_of(request: Request) -> Pass | None:
    if not (secret := cookies.SESSION.read(request)):
        return None
    await cookies.require_own_page(request)
    return Pass(Purpose.SESSION, secret)


async def credential_of(request: Request) -> Credential:
    return request.headers.get("authorization") or await session_of(request)


async def callers_link(request: Request) -> Link:
    """The link on which the bearer of the request's token or cookie speaks."""
    link = await access_of(request).link(await credential_of(request))
    if request.headers.get("taskloom-workspace") not in (None, link.sender.workspace):
        raise Unauthenticated(
            "This browser has since signed in to another workspace.", "Load the page again."
        )
    return link


async def bounded_body(request: Request) -> bytes:
    if int(request.headers.get("content-length", 0)) > limits.MESSAGE_BYTES:
        raise message_too_large()
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.MESSAGE_BYTES:
            raise message_too_large()
    return bytes(body)


async def json_object(request: Request) -> Json:
    """The fields in the body. No body is no fields."""
    if not (body := await bounded_body(request)):
        return {}
    media_type = request.headers.get("content-type", "application/json").partition(";")[0]
    if not media_type.strip().lower().endswith(("/json", "+json")):
        raise HTTPException(HTTPStatus.UNSUPPORTED_MEDIA_TYPE)
    hint = "Send the fields as one JSON object."
    try:
        fields = from_json(body)
    except (ValueError, RecursionError) as error:
        raise InvalidCommand(f"The body is not JSON: {error}.", hint) from error
    if not isinstance(fields, dict):
        raise InvalidCommand("The body is not a JSON object.", hint)
    return fields


async def relay(request: Request, send: Send, link: Link, messages: list[Any]) -> list[Json]:
    replies = send(link, messages)
    waits = any(wait_seconds(raw) for raw in messages if isinstance(raw, dict))
    return await (unless_cut_short(request, replies) if waits else replies)


async def unless_cut_short(
    request: Request, wait: Awaitable[_Answer], *other_ends: Awaitable[object]
) -> _Answer:
    """Cancel a wait if its caller leaves, the gateway stops, or another of its ends comes."""
    answering = asyncio.ensure_future(wait)
    # The body has been read, so the next thing to be received is the disconnection.
    ends = (request.receive(), request.app.state.stopping.wait(), *other_ends)
    racing = [answering, *map(asyncio.ensure_future, ends)]
    try:
        await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for each in racing:
            each.cancel()
    # A cancelled claim gives back what it won, which must be over before the caller tries again.
    await asyncio.wait([answering])
    if answering.cancelled():
        raise Unavailable("The wait was cut short.", "Try again.")
    return answering.result()


def json_response(
    content: object, status: int = HTTPStatus.OK, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(to_json(content), status, headers, "application/json")
