"""What every route needs from a request, and its plain response."""

from fastapi import Request, Response

from taskloom import limits
from taskloom.errors import Unauthenticated
from taskloom.link import Link
from taskloom.messages import message_too_large, to_json
from taskloom.tokens import Token
from taskloom_services.foundation.keys import authenticate
from taskloom_services.foundation.runtime import Runtime
from taskloom_services.gateway.relay import Links


def runtime_of(request: Request) -> Runtime:
    runtime: Runtime = request.app.state.runtime
    return runtime


async def callers_link(request: Request) -> Link:
    """The link on which the bearer of the request's token speaks."""
    scheme, _, text = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "bearer":
        raise Unauthenticated("The request has no token.", "Send `Authorization: Bearer TOKEN`.")
    token = Token.parse(text)
    await authenticate(runtime_of(request).pool, token)
    links: Links = request.app.state.links
    return await links.link(token.workspace, token.key)


async def bounded_body(request: Request) -> bytes:
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limits.MESSAGE_BYTES:
            raise message_too_large()
    return bytes(body)


def json_response(content: object) -> Response:
    return Response(to_json(content), media_type="application/json")
