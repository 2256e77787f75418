"""What every route needs from a request, and its plain response."""

from fastapi import Request, Response

from taskloom import limits
from taskloom.link import Link
from taskloom.messages import message_too_large
from taskloom.wire import to_json
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.access import Access


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


async def callers_link(request: Request) -> Link:
    """The link on which the bearer of the request's token speaks."""
    access: Access = request.app.state.access
    return await access.link(request.headers.get("authorization"))


async def bounded_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.MESSAGE_BYTES:
            raise message_too_large()
    return bytes(body)


def json_response(content: object) -> Response:
    return Response(to_json(content), media_type="application/json")
