"""Waiting for a condition."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable
from typing import Final, TypeVar, cast

PATIENCE_SECONDS: Final = 30
_POLL_SECONDS: Final = 0.02

_Value = TypeVar("_Value")


async def eventually(
    condition: Callable[[], Awaitable[_Value | None] | _Value | None],
    timeout: float = PATIENCE_SECONDS,
) -> _Value:
    """Return the condition's first true value. A failed assertion in it counts as false."""
    deadline = time.monotonic() + timeout
    while True:
        try:
            outcome = condition()
            value = await outcome if inspect.isawaitable(outcome) else outcome
            assert value, f"{condition} still gives {value!r} after {timeout} s"
        except AssertionError:
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(_POLL_SECONDS)
        else:
            return cast(_Value, value)
