"""Running jobs side by side."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Coroutine
from typing import Any


@contextlib.asynccontextmanager
async def jobs() -> AsyncIterator[asyncio.TaskGroup]:
    """A task group whose first failure is raised as it is, so that callers can tell its kind."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def together(*coroutines: Coroutine[Any, Any, object]) -> None:
    async with jobs() as group:
        for coroutine in coroutines:
            group.create_task(coroutine)


async def set_within(event: asyncio.Event, seconds: float | None) -> bool:
    """Wait for the event, but no longer than this."""
    # Not `wait_for`, which swallows a cancellation that comes together with the event.
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
