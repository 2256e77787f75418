"""Refusals as HTTP responses (RFC 9457)."""

from http import HTTPStatus

from fastapi import Request, Response

from taskloom.errors import Refusal, Unauthenticated, Unavailable
from taskloom.wire import to_json


def problem(refusal: Refusal) -> Response:
    status = HTTPStatus(refusal.http_status)
    body = {"title": status.phrase, "status": status, "detail": refusal.message}
    challenge = {"WWW-Authenticate": "Bearer"} if isinstance(refusal, Unauthenticated) else None
    return Response(
        to_json(body | refusal.to_wire()), status, challenge, "application/problem+json"
    )


async def on_refusal(_request: Request, error: Exception) -> Response:
    assert isinstance(error, Refusal)
    return problem(error)


async def on_outage(_request: Request, _error: Exception) -> Response:
    return problem(Unavailable("The server cannot reach its database.", "Try again shortly."))
