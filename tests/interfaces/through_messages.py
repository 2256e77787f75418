"""Plain NATS, the Python client and the HTTP resource routes."""

import contextlib

from msgspec import to_builtins

from taskloom import Client, Refusal
from taskloom.link import result_of
from tests.interfaces.adapter import Requests
from tests.support.calling import caller, problem
from tests.support.plain import Plain

QUERIES = ("task.get", "task.list", "task.why")
ROUTES = {
    "task.create": "/v1/tasks",
    "task.list": "/v1/tasks",
    "task.get": "/v1/tasks/{task}",
    "task.claim_next": "/v1/tasks/claim-next",
    "project.create": "/v1/projects",
}


class Nats(Requests):
    def __init__(self, plain):
        self._plain = plain

    async def request(self, name, **fields):
        kind = "queries" if name in QUERIES else "commands"
        return result_of(await self._plain.ask(kind, name, **fields))


class Python(Requests):
    def __init__(self, client):
        self._client = client

    async def request(self, name, **fields):
        method = "create_project" if name == "project.create" else name.removeprefix("task.")
        answer = to_builtins(await getattr(self._client, method)(**fields))
        if isinstance(answer, list):
            return {"tasks": answer}
        return {"task": answer} if "id" in answer else answer


class Http(Requests):
    def __init__(self, api):
        self._api = api

    async def request(self, name, **fields):
        route = ROUTES.get(name, "/v1/tasks/{task}/" + name.removeprefix("task."))
        path = route.format(task=fields.pop("task", None))
        if name in QUERIES:
            response = await self._api.get(path, params=fields)
        else:
            response = await self._api.post(path, json=fields)
        if response.is_error:
            raise Refusal.from_wire(problem(response))
        return response.json()


@contextlib.asynccontextmanager
async def through_nats(stack, token):
    async with Plain.connect(stack.nats_url, token) as plain:
        yield Nats(plain)


@contextlib.asynccontextmanager
async def through_python(stack, token):
    async with Client.connect(stack.nats_url, token) as client:
        yield Python(client)


@contextlib.asynccontextmanager
async def through_http(stack, token):
    async with caller(stack, token) as api:
        yield Http(api)
