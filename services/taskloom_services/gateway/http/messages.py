"""The routes that carry the same messages as NATS."""

from fastapi import APIRouter, Request, Response

from taskloom.messages import read_message
from taskloom_services.gateway.http.exchange import (
    Send,
    bounded_body,
    callers_link,
    json_response,
    relay,
    runtime_of,
)
from taskloom_services.gateway.http.metrics import REFUSALS
from taskloom_services.gateway.relay import send_commands, send_queries

router = APIRouter(prefix="/v1")


@router.post("/commands")
async def commands(request: Request) -> Response:
    """Apply one command, or an array of them in order."""
    return await _pass_on(request, send_commands)


@router.post("/queries")
async def queries(request: Request) -> Response:
    """Answer one query, or an array of them."""
    return await _pass_on(request, send_queries)


@router.get("/connection")
async def connection(request: Request) -> Response:
    """Tell a client where NATS is."""
    workspace, key, _ = (await callers_link(request)).sender
    nats_url = runtime_of(request).settings.client_nats_url
    return json_response({"nats_url": nats_url, "workspace": workspace, "key": key})


async def _pass_on(request: Request, send: Send) -> Response:
    link = await callers_link(request)
    requests, is_array = read_message(await bounded_body(request))
    replies = await relay(request, send, link, requests)
    for reply in replies:
        if not reply["ok"]:
            REFUSALS.labels(reply["error"]["code"]).inc()
    return json_response(replies if is_array else replies[0])
