"""Every error as an HTTP response (RFC 9457)."""

import math
from collections.abc import Mapping
from http import HTTPStatus
from typing import Final

from fastapi import FastAPI, Request, Response
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from taskloom.errors import Internal, LimitExceeded, Refusal, Unauthenticated, Unavailable
from taskloom.wire import to_json
from taskloom_services.foundation.database import OUTAGES
from taskloom_services.gateway.http.metrics import REFUSALS

MEDIA_TYPE: Final = "application/problem+json"

_SEE_ROUTES: Final = "/openapi.json lists the routes."
#: The message and the hint of each error that only HTTP has. Its code is the status's name.
_HTTP_ERRORS: Final[Mapping[int, tuple[str, str]]] = {
    HTTPStatus.BAD_REQUEST: (
        "The request is not valid HTTP, or its URL is over 64 KiB.",
        "Percent-encode the URL. Send a long query to POST /v1/queries.",
    ),
    HTTPStatus.NOT_FOUND: ("There is no such route.", _SEE_ROUTES),
    HTTPStatus.METHOD_NOT_ALLOWED: (
        "The route does not take this method.",
        "Use one of those in the Allow header.",
    ),
    HTTPStatus.UNSUPPORTED_MEDIA_TYPE: (
        "The body is not marked as JSON.",
        "Send `Content-Type: application/json`.",
    ),
}


def answer_errors_as_problems(app: FastAPI) -> None:
    app.add_exception_handler(Refusal, _on_refusal)
    app.add_exception_handler(HTTPException, _on_http_error)
    app.add_exception_handler(ClientDisconnect, _on_disconnect)
    for outage in OUTAGES:
        app.add_exception_handler(outage, _on_outage)
    app.add_exception_handler(Exception, _on_fault)


def problem(refusal: Refusal) -> Response:
    if isinstance(refusal, LimitExceeded) and "retry_after_seconds" in refusal.details:
        pause = max(math.ceil(refusal.details["retry_after_seconds"]), 1)
        return _response(refusal, HTTPStatus.TOO_MANY_REQUESTS, {"Retry-After": str(pause)})
    challenge = {"WWW-Authenticate": "Bearer"} if isinstance(refusal, Unauthenticated) else None
    return _response(refusal, HTTPStatus(refusal.http_status), challenge)


def http_problem(status: HTTPStatus, headers: Mapping[str, str] | None) -> Response:
    refusal = Refusal(*_HTTP_ERRORS.get(status, (f"{status.phrase}.", _SEE_ROUTES)))
    refusal.code = status.name
    return _response(refusal, status, headers)


def _response(refusal: Refusal, status: HTTPStatus, headers: Mapping[str, str] | None) -> Response:
    REFUSALS.labels(refusal.code).inc()
    body = {"title": status.phrase, "status": status, "detail": refusal.message}
    return Response(to_json(body | refusal.to_wire()), status, headers, MEDIA_TYPE)


async def _on_refusal(_request: Request, error: Exception) -> Response:
    assert isinstance(error, Refusal)
    return problem(error)


async def _on_http_error(_request: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return http_problem(HTTPStatus(error.status_code), error.headers)


async def _on_disconnect(_request: Request, _error: Exception) -> Response:
    return problem(Unavailable("The body did not arrive in full.", "Send the request again."))


async def _on_outage(_request: Request, _error: Exception) -> Response:
    return problem(Unavailable("The server cannot reach its database.", "Try again shortly."))


async def _on_fault(_request: Request, _error: Exception) -> Response:
    """The server logs the error afterwards, and closes the connection."""
    fault = Internal(
        "The gateway failed on this request.",
        "See its log. A command may have taken effect: resend it with the same Idempotency-Key.",
    )
    return _response(fault, HTTPStatus(fault.http_status), {"Connection": "close"})
