"""What every route needs from a request, and its plain response."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Any

from fastapi import HTTPException, Request, Response

from taskloom import limits
from taskloom.errors import InvalidCommand, Unavailable
from taskloom.link import Json, Link, wait_seconds
from taskloom.messages import message_too_large
from taskloom.wire import from_json, to_json
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.access import Access

Send = Callable[[Link, list[Any]], Awaitable[list[Json]]]


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


async def callers_link(request: Request) -> Link:
    """The link on which the bearer of the request's token speaks."""
    access: Access = request.app.state.access
    return await access.link(request.headers.get("authorization"))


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
    """The replies. A wait ends early if its caller leaves or the gateway stops."""
    if not any(wait_seconds(raw) for raw in messages if isinstance(raw, dict)):
        return await send(link, messages)
    answering = asyncio.ensure_future(send(link, messages))
    # The body has been read, so the next thing to be received is the disconnection.
    ends = (request.receive(), request.app.state.stopping.wait())
    racing = [answering, *map(asyncio.ensure_future, ends)]
    try:
        await asyncio.wait(racing, return_when=asyncio.FIRST_COMPLETED)
        if not answering.done():
            raise Unavailable("The wait was cut short.", "Send the request again.")
        return answering.result()
    finally:
        for each in racing:
            each.cancel()


def json_response(
    content: object, status: int = HTTPStatus.OK, headers: Mapping[str, str] | None = None
) -> Response:
    return Response(to_json(content), status, headers, "application/json")
