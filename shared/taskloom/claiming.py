"""Claims that wait, for the client and the gateway."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from typing import Final

import nats.errors
from msgspec import convert
from nats.aio.msg import Msg

from taskloom import subjects
from taskloom.errors import Refusal
from taskloom.events import READYING_EVENTS
from taskloom.link import Json, Link, result_of, wait_seconds, withdrawn
from taskloom.task import Task
from taskloom.waking import set_within

#: Live events can be missed, so a waiting claim also tries again this often.
RECHECK_SECONDS: Final = 2.0


def with_deadline(link: Link, claim: Json) -> Json:
    """A claim that sat in the stream must expire before its caller gives up on it."""
    if claim.get("deadline") is not None:
        return claim
    patience = timedelta(seconds=wait_seconds(claim) + link.timeout * 0.75)
    return {**claim, "deadline": datetime.now(UTC) + patience}


def _waits_outside(claim: Json) -> bool:
    """Only a claim with a lease may wait in the writer: if its caller has left, it runs out."""
    return bool(wait_seconds(claim)) and not claim.get("lease_seconds")


def is_provisional(reply: Json) -> bool:
    return bool(reply["ok"] and reply["result"].get("provisional"))


async def claim_next(link: Link, claim: Json) -> Json:
    """Send a `task.claim_next`, again whenever something may have become ready if need be."""
    if link.closed or not _waits_outside(claim):
        return await link.command(with_deadline(link, claim))
    woken = asyncio.Event()

    async def wake(message: Msg) -> None:
        if subjects.split_event_subject(message.subject)[1] in READYING_EVENTS:
            woken.set()

    until = time.monotonic() + wait_seconds(claim)
    subscription = await link.nats.subscribe(subjects.events(link.sender.workspace), cb=wake)
    try:
        while True:
            woken.clear()
            left = max(until - time.monotonic(), 0)
            reply = await link.command(with_deadline(link, {**claim, "wait_seconds": left}))
            # Even the last try may meet a late provisional answer to an earlier one. Only an
            # answer with a receipt proves that no copy of this claim can still win.
            if not is_provisional(reply):
                return reply
            await set_within(woken, min(left, RECHECK_SECONDS))
    finally:
        with contextlib.suppress(nats.errors.Error):
            await subscription.unsubscribe()


def withdraw(link: Link, claim: Json) -> Awaitable[Json]:
    """Stop a claim that may be waiting in the writer."""
    return link.command(withdrawn(claim))


async def take_back(link: Link, claim: Json) -> Json:
    """Withdraw a claim for certain. If it won first, the reply says so."""
    while True:
        reply = await withdraw(link, claim)
        # A provisional one is the late answer to an earlier copy, and another copy may yet win.
        if not is_provisional(reply):
            return reply


class Withdrawals:
    """The claims whose callers have left. Whatever they win must go back to the pool."""

    def __init__(self, link: Link, give_back: Callable[[list[Task]], Awaitable[None]]) -> None:
        self._link = link
        self._give_back = give_back
        self._under_way: set[asyncio.Task[None]] = set()

    def begin(self, claim: Json) -> None:
        withdrawal = asyncio.create_task(self._withdraw(claim))
        self._under_way.add(withdrawal)
        withdrawal.add_done_callback(self._under_way.discard)

    async def finish(self) -> None:
        await asyncio.gather(*self._under_way)

    async def _withdraw(self, claim: Json) -> None:
        with contextlib.suppress(Refusal):
            won = result_of(await take_back(self._link, claim))
            tasks = won["tasks"] if "tasks" in won else [won["task"]]
            await self._give_back(convert(tasks, list[Task]))
