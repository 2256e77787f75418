"""Following a workspace's events through the whole run, and writing down what came."""

import asyncio
import contextlib

import httpx

from taskloom.subscription import follow
from taskloom.wire import from_json, to_json
from tests.chaos.callers import RETRY_SECONDS, http_to
from tests.chaos.record import fingerprint


class Subscriber:
    def __init__(self, file):
        self._file = file
        self.seq = 0

    async def over_nats(self, link):
        async with contextlib.aclosing(follow(link, 0)) as events:
            async for event in events:
                self._see(event)

    async def over_http(self, url, token):
        async with http_to(url, token) as http:
            while True:
                with contextlib.suppress(httpx.TransportError):
                    async with http.stream("GET", "/v1/events", params={"after": self.seq}) as sent:
                        async for line in sent.aiter_lines():
                            if line.startswith("data:"):
                                self._see(from_json(line.removeprefix("data:")))
                await asyncio.sleep(RETRY_SECONDS)

    def _see(self, event):
        self.seq = event["data"]["seq"]
        self._file.write(to_json(fingerprint(event)) + b"\n")
