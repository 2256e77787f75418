"""Calling the gateway, and reading what it answers."""

import contextlib
import json

import httpx
from prometheus_client.parser import text_string_to_metric_families

from tests.support.waiting import PATIENCE_SECONDS


def caller(stack, token):
    headers = {"Authorization": f"Bearer {token}"}
    return httpx.AsyncClient(
        base_url=stack.url, headers=headers, timeout=PATIENCE_SECONDS, trust_env=False
    )


def problem(response):
    """The body of a refusal, which must have every member that a problem promises."""
    body = response.json()
    assert response.headers["content-type"] == "application/problem+json"
    assert body.keys() == {"title", "status", "detail", "code", "message", "hint", "details"}
    assert body["status"] == response.status_code
    assert body["hint"]
    return body


def refusal(response):
    return response.status_code, problem(response)["code"]


async def metric(api, name, **labels):
    families = text_string_to_metric_families((await api.get("/metrics")).text)
    samples = (sample for family in families for sample in family.samples)
    return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())


class Stream:
    def __init__(self, response):
        self.response = response
        self.lines = response.aiter_lines()

    async def take(self, count):
        events = self._events()
        return [await anext(events) for _ in range(count)]

    async def rest(self):
        """Returns when the server ends the stream."""
        return [event async for event in self._events()]

    async def _events(self):
        fields = {}
        async for line in self.lines:
            name, _, fields[name] = line.partition(": ")
            if name == "data":
                event = json.loads(fields["data"])
                assert (fields["id"], fields["event"]) == (event["id"], event["type"])
                yield event


@contextlib.asynccontextmanager
async def watching(api, path="/v1/events", **options):
    async with api.stream("GET", path, **options) as response:
        assert response.status_code == 200, await response.aread()
        assert response.headers["content-type"].startswith("text/event-stream")
        yield Stream(response)


def seqs(events):
    return [event["data"]["seq"] for event in events]
