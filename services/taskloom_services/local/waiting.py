"""Waiting for a server that gives no signal when it is ready."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Final, TypeVar

from taskloom_services.foundation.settings import SetupError

POLL_SECONDS: Final = 0.04

_Result = TypeVar("_Result")


class NotWorking(SetupError):
    """A part of the server does not do its job, perhaps only not yet."""


async def until_working(check: Callable[[], Awaitable[_Result]], seconds: float) -> _Result:
    """Repeat a check until it passes. When time is up, its last failure is raised."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return await check()
        except NotWorking:
            if time.monotonic() > deadline:
                raise
        await asyncio.sleep(POLL_SECONDS)
