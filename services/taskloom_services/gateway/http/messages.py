"""The routes that carry the same messages as NATS."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from fastapi import APIRouter, Request, Response

from taskloom.errors import Unavailable
from taskloom.link import Json, Link, wait_seconds
from taskloom.messages import read_message
from taskloom_services.gateway.http.exchange import (
    bounded_body,
    callers_link,
    json_response,
    runtime_of,
)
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


async def _pass_on(
    request: Request, send: Callable[[Link, list[Any]], Awaitable[list[Json]]]
) -> Response:
    link = await callers_link(request)
    requests, is_array = read_message(await bounded_body(request))
    answer = send(link, requests)
    if any(wait_seconds(raw) for raw in requests if isinstance(raw, dict)):
        answer = _unless_caller_leaves(request, answer)
    replies = await answer
    return json_response(replies if is_array else replies[0])


async def _unless_caller_leaves(request: Request, answer: Awaitable[list[Json]]) -> list[Json]:
    answering = asyncio.ensure_future(answer)
    # The body has been read, so the next thing to be received is the disconnection.
    leaving = asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([answering, leaving], return_when=asyncio.FIRST_COMPLETED)
        if not answering.done():
            raise Unavailable("The caller disconnected.")
        return answering.result()
    finally:
        answering.cancel()
        leaving.cancel()
