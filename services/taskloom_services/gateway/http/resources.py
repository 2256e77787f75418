"""Serving the table of resource routes."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Mapping
from http import HTTPStatus
from typing import Final

from fastapi import APIRouter, Request, Response

from taskloom.link import Json
from taskloom_services.gateway.http.exchange import callers_link, json_object, json_response, relay
from taskloom_services.gateway.http.routes import ROUTES, Route
from taskloom_services.gateway.http.translation import Translation
from taskloom_services.gateway.relay import send_commands, send_queries

SEQ_HEADER: Final = "Taskloom-Seq"


def router() -> APIRouter:
    by_path: defaultdict[str, dict[str, Route]] = defaultdict(dict)
    for route in ROUTES:
        by_path[route.path][route.method] = route
    resources = APIRouter()
    # One endpoint for each path, or a 405 would allow only the first of its methods.
    for path, by_method in by_path.items():
        resources.add_api_route(path, _endpoint(by_method), methods=list(by_method))
    return resources


def _endpoint(by_method: Mapping[str, Route]) -> Callable[[Request], Awaitable[Response]]:
    async def serve(request: Request) -> Response:
        route = by_method["GET" if request.method == "HEAD" else request.method]
        link = await callers_link(request)
        translation = Translation(route, request, await json_object(request))
        send = send_commands if route.is_command else send_queries
        [reply] = await relay(request, send, link, [{"id": link.new_id()} | translation.message])
        return _response(route, translation.result_of(reply), reply["seq"])

    return serve


def _response(route: Route, result: Json, seq: int) -> Response:
    headers = {SEQ_HEADER: str(seq), "Cache-Control": "no-store"}
    if "task" in result:
        headers["ETag"] = f'"{result["task"].get("version", 1)}"'
    if route.location:
        headers["Location"] = route.location.format_map(result)
    return json_response(result, HTTPStatus.CREATED if route.creates else HTTPStatus.OK, headers)
