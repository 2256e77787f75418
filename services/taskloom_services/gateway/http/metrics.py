"""Prometheus metrics. They need no token, so no label may tell anything about a workspace."""

import time
from http import HTTPStatus
from typing import Final

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_LATEST, Counter, Gauge, Histogram, generate_latest
from starlette.types import ASGIApp, Message, Receive, Scope, Send

REQUESTS: Final = Counter(
    "taskloom_http_requests", "Requests that were answered.", ["method", "route", "status"]
)
LATENCY: Final = Histogram(
    "taskloom_http_request_seconds",
    "The time until the response began.",
    ["method", "route"],
    buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30),
)
REFUSALS: Final = Counter("taskloom_http_refusals", "Requests that were refused.", ["code"])
OPEN_STREAMS: Final = Gauge("taskloom_http_open_streams", "Event streams that are open.")

router = APIRouter()


@router.get("/metrics")
async def metrics() -> Response:
    """Read the gateway's metrics."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


class Measured:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, answered = time.perf_counter(), False

        async def send_and_record(message: Message) -> None:
            nonlocal answered
            if message["type"] == "http.response.start":
                answered = True
                _record(scope, message["status"], began)
            await send(message)

        try:
            await self._app(scope, receive, send_and_record)
        except Exception:
            # The answer to an unexpected fault is made outside every middleware.
            if scope["type"] == "http" and not answered:
                _record(scope, HTTPStatus.INTERNAL_SERVER_ERROR, began)
            raise


def _record(scope: Scope, status: int, began: float) -> None:
    template = getattr(scope.get("route"), "path", "other")
    REQUESTS.labels(scope["method"], template, int(status)).inc()
    LATENCY.labels(scope["method"], template).observe(time.perf_counter() - began)
