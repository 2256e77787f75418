"""Passing a caller's requests on to NATS under the caller's own key. It holds no rule."""

import asyncio
import contextlib
import time
from collections import OrderedDict
from collections.abc import Awaitable, Coroutine
from typing import Any, Final

from nats.aio.client import Client

from taskloom import claiming, limits
from taskloom.errors import LimitExceeded, Refusal
from taskloom.link import Json, Link, wait_seconds
from taskloom.messages import COMMANDS, QUERIES, Catalogue, refusal_reply, request_id
from taskloom.wire import to_json

LINKS_KEPT: Final = 1024
#: Longer than any one request holds a link. An unused one still keeps its last request and reply.
UNUSED_SECONDS: Final = limits.WAIT_SECONDS + 60
QUERIES_AT_ONCE: Final = 16

_CLAIMS: Final = ("task.claim", "task.claim_next")


class Links:
    """One link for each key in use, so that concurrent callers share messages."""

    def __init__(self, nats: Client) -> None:
        self._nats = nats
        self._links: OrderedDict[tuple[str, str], Link] = OrderedDict()
        self._used_at: dict[tuple[str, str], float] = {}
        self._lock = asyncio.Lock()

    async def link(self, workspace: str, key: str) -> Link:
        name = (workspace, key)
        async with self._lock:
            if name not in self._links:
                await self._close_idle(keep=LINKS_KEPT)
                self._links[name] = await Link(self._nats, workspace, key).__aenter__()
            self._links.move_to_end(name)
            self._used_at[name] = time.monotonic()
            return self._links[name]

    async def aclose(self) -> None:
        while self._links:
            await self._links.popitem()[1].__aexit__()

    async def _close_idle(self, keep: int) -> None:
        long_ago = time.monotonic() - UNUSED_SECONDS
        for name in list(self._links):
            if len(self._links) <= keep and self._used_at[name] > long_ago:
                break
            if not self._links[name].busy:
                del self._used_at[name]
                await self._links.pop(name).__aexit__()


async def send_queries(link: Link, requests: list[Any]) -> list[Json]:
    """A few at a time, since small queries can have large answers and ours is one response."""
    turns = asyncio.Semaphore(QUERIES_AT_ONCE)
    room = limits.TRANSPORT_BYTES

    async def ask(raw: Any) -> Json:
        nonlocal room
        if not request_id(raw):
            return _refused(QUERIES, raw)
        async with contextlib.nullcontext() if wait_seconds(raw) else turns:
            reply = await link.query(raw) if room > 0 else {}
        room -= len(to_json(reply)) if len(requests) > 1 else 0
        if room <= 0:
            message = "The answers to this array are too large for one response."
            reply = refusal_reply(None, LimitExceeded(message, "Send this query by itself."))
        return {**reply, "id": raw["id"]}

    return await _all([ask(raw) for raw in requests])


async def send_commands(link: Link, requests: list[Any]) -> list[Json]:
    sendable = {at: raw for at, raw in enumerate(requests) if request_id(raw)}
    sent = link.commands_in_order(
        claiming.with_deadline(link, raw) if raw.get("type") in _CLAIMS else raw
        for raw in sendable.values()
    )
    settled = await _all(
        [_settled(link, *each) for each in zip(sendable.values(), sent, strict=True)]
    )
    replies = dict(zip(sendable, settled, strict=True))
    return [replies.get(at) or _refused(COMMANDS, raw) for at, raw in enumerate(requests)]


async def _all(answers: list[Coroutine[Any, Any, Json]]) -> list[Json]:
    """Side by side, so that waits do not add up."""
    return [await answers[0]] if len(answers) == 1 else await asyncio.gather(*answers)


async def _settled(link: Link, request: Json, sent: Awaitable[Json]) -> Json:
    try:
        reply = await sent
        return await claiming.claim_next(link, request) if claiming.is_provisional(reply) else reply
    except asyncio.CancelledError:
        # The caller has left. What is waiting for it in the writer must not win a task.
        if wait_seconds(request):
            claiming.withdraw(link, request)
        raise


def _refused(catalogue: Catalogue[Any], raw: object) -> Json:
    """A request without a usable id could never be matched with its reply, so it stops here."""
    try:
        catalogue.parse(raw)
    except Refusal as refusal:
        return refusal_reply(None, refusal)
    raise AssertionError("a request without an id was accepted")
