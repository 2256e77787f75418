"""A service that is told to stop does so, whatever it was doing."""

import asyncio
import contextlib

import pytest

from taskloom_services.foundation.concurrency import never_lose_cancellations
from taskloom_services.foundation.runtime import keep_running


async def test_a_cancellation_that_comes_together_with_a_result_is_not_lost(monkeypatch):
    monkeypatch.setattr(asyncio, "wait_for", asyncio.wait_for)
    never_lose_cancellations()
    result, waiting = asyncio.Future(), asyncio.Event()

    async def connect():
        waiting.set()
        await asyncio.wait_for(result, 60)

    task = asyncio.create_task(connect())
    await waiting.wait()
    result.set_result(None)
    task.cancel()

    with pytest.raises(asyncio.CancelledError):
        await task


async def test_a_failing_service_whose_cleanup_swallows_the_cancellation_does_not_start_again():
    closing = asyncio.Event()

    async def attempt():
        if closing.is_set():
            return
        closing.set()
        with contextlib.suppress(asyncio.CancelledError):
            await asyncio.Event().wait()
        raise ConnectionError

    service = asyncio.create_task(keep_running("service", attempt))
    await closing.wait()
    service.cancel()

    with pytest.raises(asyncio.CancelledError):
        await service
