"""The routes of the API documents. They need no token."""

from fastapi import APIRouter, Request, Response

from taskloom_services.gateway import asyncapi
from taskloom_services.gateway.http import openapi
from taskloom_services.gateway.http.exchange import json_response, runtime_of

router = APIRouter()


@router.get("/openapi.json")
async def describe_http() -> Response:
    return json_response(openapi.document())


@router.get("/asyncapi.json")
async def describe_nats(request: Request) -> Response:
    return json_response(asyncapi.document(runtime_of(request).settings.client_nats_url))
