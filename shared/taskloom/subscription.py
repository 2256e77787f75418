"""Joining the live events and the log, with no gap and no repeat."""

import asyncio
import contextlib
from collections.abc import AsyncGenerator, Awaitable, Callable
from functools import partial
from typing import Final

import nats.errors
from nats.aio.client import Client
from nats.aio.subscription import Subscription

from taskloom import limits, subjects
from taskloom.errors import Unavailable
from taskloom.link import Json, Link, result_of
from taskloom.wire import from_json

#: A lost last event leaves no gap to see, so the log's head is checked after this much silence.
SILENCE_SECONDS: Final = 2.0
#: What a slow reader misses beyond this comes from the log instead.
BUFFER_BYTES: Final = 16 * limits.MIB

#: Reads the log's next events after a `seq`, and tells whether more may follow.
Replay = Callable[[int], Awaitable[tuple[list[Json], bool]]]


def follow(link: Link, after: int) -> AsyncGenerator[Json, None]:
    """Every event of the link's workspace after `after`, in order, through any outage."""
    if link.closed:
        raise link.closed
    return join(link.nats, link.sender.workspace, after, partial(_replay, link))


async def join(
    connection: Client, workspace: str, after: int, replay: Replay
) -> AsyncGenerator[Json, None]:
    """As `follow`, for those who have another way to read the log."""
    live = await connection.subscribe(subjects.events(workspace), pending_bytes_limit=BUFFER_BYTES)
    try:
        events: list[Json] | None = None
        while True:
            more = False
            if events is None or events[0]["data"]["seq"] > after + 1:
                events, more = await replay(after)
            for event in events:
                if event["data"]["seq"] > after:
                    after = event["data"]["seq"]
                    yield event
            events = None if more else await _next_live(live)
    finally:
        with contextlib.suppress(nats.errors.Error):
            await live.unsubscribe()


async def _replay(link: Link, after: int) -> tuple[list[Json], bool]:
    try:
        page = result_of(await link.query({"type": "event.list", "after": after}))
    except Unavailable:
        if link.closed:
            raise
        return [], False
    return page["events"], page["after"] < page["head"]


async def _next_live(live: Subscription) -> list[Json] | None:
    try:
        # Its own time-out would swallow a cancellation that comes together with a message.
        async with asyncio.timeout(SILENCE_SECONDS):
            message = await live.next_msg(timeout=None)
    except (TimeoutError, nats.errors.ConnectionClosedError):
        return None
    events: list[Json] = from_json(message.data)
    return events
