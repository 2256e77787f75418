"""Waiting for a result, unless something else happens first."""

import asyncio
from collections.abc import Awaitable
from typing import TypeVar

_Result = TypeVar("_Result")


async def unless(interruption: Awaitable[object], work: Awaitable[_Result]) -> _Result | None:
    """The work's result, or None if it was cancelled for the interruption."""
    working, waiting = asyncio.ensure_future(work), asyncio.ensure_future(interruption)
    try:
        await asyncio.wait((waiting, working), return_when=asyncio.FIRST_COMPLETED)
    finally:
        waiting.cancel()
        working.cancel()
        await asyncio.gather(waiting, working, return_exceptions=True)
    return None if working.cancelled() else working.result()
