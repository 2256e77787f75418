"""Sending commands as a careful user does, and keeping a journal of each with its reply."""

import asyncio
import contextlib
import itertools

import httpx

from taskloom.connection import Connection
from taskloom.link import DEFAULT_TIMEOUT
from taskloom.request_ids import rising_id
from taskloom.session import open_link
from taskloom.wire import from_json, to_json

RETRY_SECONDS = 0.2


class Caller:
    """It resends a command under the same id until it knows the outcome."""

    def __init__(self, actor, send, journal, on_answer=lambda: None):
        self.actor = actor
        self._send, self._journal, self._on_answer = send, journal, on_answer
        self._numbers = itertools.count()

    def unique(self):
        return f"{self.actor}-{next(self._numbers)}"

    def request(self, name, **fields):
        return {"id": rising_id(self.unique()), "type": name, "sparse": True, **fields}

    async def command(self, name, **fields):
        """The result, or None if it was refused."""
        return await self.send(self.request(name, **fields))

    async def send(self, request):
        reply = None
        try:
            reply = await self._outcome(request)
        finally:
            entry = {"actor": self.actor, "request": request, "reply": reply}
            self._journal.write(to_json(entry) + b"\n")
        self._on_answer()
        return reply.get("result")

    async def _outcome(self, request):
        while True:
            reply = await self._send(request)
            if reply and (reply["ok"] or reply["error"]["code"] != "UNAVAILABLE"):
                return reply
            await asyncio.sleep(RETRY_SECONDS)


def link_to(nats_url, token):
    """The Python client's connection, which joins, resends and reconnects by itself."""
    return open_link(Connection(nats_url, token, nats_url), DEFAULT_TIMEOUT)


def http_to(url, token):
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    return httpx.AsyncClient(
        base_url=url, headers=headers, timeout=DEFAULT_TIMEOUT, trust_env=False
    )


@contextlib.asynccontextmanager
async def over_nats(nats_url, token):
    async with link_to(nats_url, token) as link:

        async def send(request):
            assert not link.closed, f"The client gave up for good: {link.closed!r}"
            return await link.command(request)

        yield send


@contextlib.asynccontextmanager
async def over_http(url, token):
    async with http_to(url, token) as http:

        async def send(request):
            try:
                response = await http.post("/v1/commands", content=to_json(request))
            except httpx.TransportError:
                return None
            body = from_json(response.content)
            return body if response.is_success else {"ok": False, "error": body}

        yield send
