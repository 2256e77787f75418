"""Probes. They need no token, and tell nothing about any workspace."""

from fastapi import APIRouter, Request, Response

from taskloom.errors import Unavailable
from taskloom_services.gateway.http.exchange import json_response, runtime_of

router = APIRouter()


@router.get("/healthz")
async def alive() -> Response:
    """The process is running."""
    return json_response({"ok": True})


@router.get("/readyz")
async def ready(request: Request) -> Response:
    """Postgres and NATS can be reached."""
    runtime = runtime_of(request)
    await runtime.pool.execute("SELECT")
    if not runtime.nats.is_connected:
        raise Unavailable("The server cannot reach NATS.", "Try again shortly.")
    return json_response({"ok": True})
