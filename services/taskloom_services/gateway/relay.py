"""Passing a caller's requests on to NATS under the caller's own key. It holds no rule."""

import asyncio
from collections import OrderedDict
from typing import Any, Final

from nats.aio.client import Client

from taskloom import claiming
from taskloom.errors import Refusal
from taskloom.link import Json, Link, wait_seconds
from taskloom.messages import COMMANDS, QUERIES, Catalogue, refusal_reply, request_id

LINKS_KEPT: Final = 1024

_CLAIMS: Final = ("task.claim", "task.claim_next")


class Links:
    """One link for each key in use, so that concurrent callers share messages."""

    def __init__(self, nats: Client) -> None:
        self._nats = nats
        self._links: OrderedDict[tuple[str, str], Link] = OrderedDict()
        self._lock = asyncio.Lock()

    async def link(self, workspace: str, key: str) -> Link:
        name = (workspace, key)
        async with self._lock:
            if name not in self._links:
                await self._close_idle(keep=LINKS_KEPT)
                self._links[name] = await Link(self._nats, workspace, key).__aenter__()
            self._links.move_to_end(name)
            return self._links[name]

    async def aclose(self) -> None:
        while self._links:
            await self._links.popitem()[1].__aexit__()

    async def _close_idle(self, keep: int) -> None:
        for name in list(self._links)[:-keep]:
            if not self._links[name].busy:
                await self._links.pop(name).__aexit__()


async def send_queries(link: Link, requests: list[Any]) -> list[Json]:
    replies = {at: link.query(raw) for at, raw in enumerate(requests) if request_id(raw)}
    try:
        return [
            {**await replies[at], "id": raw["id"]} if at in replies else _refused(QUERIES, raw)
            for at, raw in enumerate(requests)
        ]
    finally:
        for reply in replies.values():
            reply.cancel()


async def send_commands(link: Link, requests: list[Any]) -> list[Json]:
    sendable = {at: raw for at, raw in enumerate(requests) if request_id(raw)}
    sent = link.commands_in_order(
        claiming.with_deadline(link, raw) if raw.get("type") in _CLAIMS else raw
        for raw in sendable.values()
    )
    replies = dict(zip(sendable, sent, strict=True))
    try:
        return [
            await _settled(link, raw, await replies[at])
            if at in replies
            else _refused(COMMANDS, raw)
            for at, raw in enumerate(requests)
        ]
    except asyncio.CancelledError:
        # The caller has left. What is waiting for it in the writer must not win a task.
        for at, raw in sendable.items():
            if wait_seconds(raw) and (replies[at].cancel() or replies[at].cancelled()):
                claiming.withdraw(link, raw)
        raise


async def _settled(link: Link, request: Json, reply: Json) -> Json:
    if claiming.is_provisional(reply):
        return await claiming.claim_next(link, request)
    return reply


def _refused(catalogue: Catalogue[Any], raw: object) -> Json:
    """A request without a usable id could never be matched with its reply, so it stops here."""
    try:
        catalogue.parse(raw)
    except Refusal as refusal:
        return refusal_reply(None, refusal)
    raise AssertionError("a request without an id was accepted")
