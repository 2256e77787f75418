"""Waiting for a wake-up that may never come."""

import asyncio
import contextlib


async def set_within(event: asyncio.Event, seconds: float | None) -> None:
    """Wait for the event, but no longer than this."""
    # Not `wait_for`, which swallows a cancellation that comes together with the event.
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
