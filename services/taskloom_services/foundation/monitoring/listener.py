"""The port on which any process answers probes and scrapes."""

import socket
from http import HTTPStatus

import structlog
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, Router

from taskloom_services.foundation import http_server
from taskloom_services.foundation.monitoring.health import HEALTH, READY
from taskloom_services.foundation.monitoring.metrics import MEDIA_TYPE, METRICS

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


async def answer_monitors(listener: socket.socket) -> None:
    host, port, *_ = listener.getsockname()
    log.info("answering probes", host=host, port=port)
    routes = [Route("/healthz", _alive), Route("/readyz", _ready), Route("/metrics", scrape)]
    await http_server.serve(Router(routes), listener, lifespan="off", timeout_graceful_shutdown=1)


async def scrape(_request: Request) -> Response:
    return Response(await METRICS.scrape(), media_type=MEDIA_TYPE)


async def _alive(_request: Request) -> Response:
    return JSONResponse({"ok": True})


async def _ready(_request: Request) -> Response:
    states = await HEALTH.states()
    ok = set(states.values()) == {READY}
    status = HTTPStatus.OK if ok else HTTPStatus.SERVICE_UNAVAILABLE
    return JSONResponse({"ok": ok, "services": states}, status)
