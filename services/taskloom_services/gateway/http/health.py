"""Probes. They need no token, and tell nothing about any workspace."""

from fastapi import APIRouter, Request, Response

from taskloom.errors import Unavailable
from taskloom_services.foundation.monitoring.health import HEALTH, READY
from taskloom_services.gateway.http.exchange import json_response, runtime_of

router = APIRouter()


@router.get("/healthz")
async def alive() -> Response:
    """The process is running."""
    return json_response({"ok": True})


@router.get("/readyz")
async def ready(request: Request) -> Response:
    """Postgres and NATS can be reached, and the gateway is not stopping."""
    state = await HEALTH.state(runtime_of(request).name)
    if state != READY:
        raise Unavailable(f"The gateway is not ready: {state}.", "Try again shortly.")
    return json_response({"ok": True})
