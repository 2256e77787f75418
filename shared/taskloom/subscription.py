"""Joining the live events and the log, with no gap and no repeat."""

import contextlib
from collections.abc import AsyncGenerator
from typing import Final

import nats.errors
from nats.aio.subscription import Subscription

from taskloom import limits, subjects
from taskloom.errors import Unavailable
from taskloom.link import Json, Link, result_of
from taskloom.wire import from_json

#: A lost last event leaves no gap to see, so the log's head is checked after this much silence.
SILENCE_SECONDS: Final = 2.0
#: What a slow reader misses beyond this comes from the log instead.
BUFFER_BYTES: Final = 16 * limits.MIB


async def follow(link: Link, after: int) -> AsyncGenerator[Json, None]:
    """Every event of the link's workspace after `after`, in order, through any outage."""
    live = await link.nats.subscribe(
        subjects.events(link.sender.workspace), pending_bytes_limit=BUFFER_BYTES
    )
    try:
        events: list[Json] | None = None
        while True:
            more = False
            if events is None or events[0]["data"]["seq"] > after + 1:
                events, more = await _replay(link, after)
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
        message = await live.next_msg(SILENCE_SECONDS)
    except (nats.errors.TimeoutError, nats.errors.ConnectionClosedError):
        return None
    events: list[Json] = from_json(message.data)
    return events
