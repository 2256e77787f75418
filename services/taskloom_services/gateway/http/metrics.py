"""Prometheus metrics. They need no token, so no label may tell anything about a workspace."""

import time
from http import HTTPStatus
from typing import Final

from fastapi import APIRouter, Request, Response
from prometheus_client import Counter, Gauge, Histogram
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from taskloom_services.foundation.monitoring.listener import scrape
from taskloom_services.foundation.monitoring.metrics import LATENCY_BUCKETS

REQUESTS: Final = Counter(
    "taskloom_http_requests", "Requests that were answered.", ["method", "route", "status"]
)
LATENCY: Final = Histogram(
    "taskloom_http_request_seconds",
    "The time until the response began.",
    ["method", "route"],
    buckets=LATENCY_BUCKETS,
)
REFUSALS: Final = Counter("taskloom_http_refusals", "Requests that were refused.", ["code"])
OPEN_STREAMS: Final = Gauge("taskloom_http_open_streams", "Event streams that are open.")

router = APIRouter()


@router.get("/metrics")
async def metrics(request: Request) -> Response:
    """Read the metrics. With TASKLOOM_MONITOR_PORT set, only that port has them."""
    return await scrape(request)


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


def route_of(scope: Scope) -> str:
    """Only FastAPI's routes name themselves in the scope, and MCP's is not one."""
    return getattr(scope.get("route"), "path", "/mcp" if scope["path"] == "/mcp" else "other")


def _record(scope: Scope, status: int, began: float) -> None:
    template = route_of(scope)
    REQUESTS.labels(scope["method"], template, int(status)).inc()
    LATENCY.labels(scope["method"], template).observe(time.perf_counter() - began)
