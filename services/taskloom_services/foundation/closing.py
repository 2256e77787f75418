"""What a service finishes when it is told to stop, before its jobs are cancelled."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine
from typing import Any

import structlog

from taskloom_services.foundation.monitoring.health import HEALTH

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()


class Closing:
    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self.steps: list[Callable[[], Awaitable[object]]] = []
        """They stop the intake of work, side by side."""
        self._in_hand: set[asyncio.Task[None]] = set()

    @contextlib.asynccontextmanager
    async def step(self, step: Callable[[], Awaitable[object]]) -> AsyncIterator[None]:
        """Add a step for a part of the service that may end before the rest."""
        self.steps.append(step)
        try:
            yield
        finally:
            self.steps.remove(step)

    def wait_for(self, job: asyncio.Task[None]) -> None:
        self._in_hand.add(job)
        job.add_done_callback(self._in_hand.discard)

    async def run(self, service: Coroutine[Any, Any, None]) -> None:
        """Run a service. When the process stops, it first finishes its work in hand."""
        running = asyncio.create_task(service)
        try:
            await asyncio.wait([running])
        except asyncio.CancelledError:
            if HEALTH.stopping:  # Otherwise a server has failed, and waiting only delays recovery.
                await self._finish()
            raise
        finally:
            running.cancel()
            await asyncio.gather(running, return_exceptions=True)
        running.result()

    async def _finish(self) -> None:
        try:
            async with asyncio.timeout(self.seconds):
                await asyncio.gather(*(step() for step in self.steps))
                if self._in_hand:
                    await asyncio.wait(self._in_hand)
        except Exception as error:
            log.warning("stops with work in hand, which is sent again", cause=repr(error))
