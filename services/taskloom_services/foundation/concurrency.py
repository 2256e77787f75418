"""Running jobs side by side."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator, Awaitable, Coroutine
from typing import Any, TypeVar

_Result = TypeVar("_Result")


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


async def first_of(*coroutines: Coroutine[Any, Any, object]) -> None:
    """Run side by side until one of them ends."""
    async with jobs() as group:
        running = [group.create_task(coroutine) for coroutine in coroutines]
        await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
        for job in running:
            job.cancel()


def never_lose_cancellations() -> None:
    """Give this process the `wait_for` of Python 3.12.

    That of 3.11 drops a cancellation that comes together with the result. nats-py connects through
    it, so a service that was told to stop just then would run on for ever.
    """

    async def wait_for(awaitable: Awaitable[_Result], timeout: float | None) -> _Result:
        async with asyncio.timeout(timeout):
            return await awaitable

    if sys.version_info < (3, 12):
        asyncio.wait_for = wait_for  # type: ignore[assignment]
