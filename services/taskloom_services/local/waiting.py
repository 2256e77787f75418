"""Waiting for a server that gives no signal when it is ready."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Final

from taskloom_services.foundation.settings import SetupError

POLL_SECONDS: Final = 0.025


class NotWorking(SetupError):
    """A part of the server does not do its job, perhaps only not yet."""


async def until_working(check: Callable[[], Awaitable[object]]) -> None:
    """Repeat a check until it passes. The caller sets the time limit."""
    while True:
        try:
            await check()
        except NotWorking:
            await asyncio.sleep(POLL_SECONDS)
        else:
            return
