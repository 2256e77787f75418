"""Waiting for a condition."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable
from typing import Final, TypeVar, cast

from taskloom_services.local.child import Child
from taskloom_services.local.waiting import NotWorking, until_working

PATIENCE_SECONDS: Final = 30
START_SECONDS: Final = 60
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


async def wait_for(child: Child, check: Callable[[], Awaitable[object]]) -> None:
    """Wait until the check passes. If it never does, fail with the child's log."""

    async def passes_while_alive() -> None:
        assert child.pid, f"{child.program.name} has ended:\n{child.last_words()}"
        await check()

    try:
        await until_working(passes_while_alive, START_SECONDS)
    except NotWorking as error:
        raise AssertionError(f"{error}\n{child.last_words()}") from None
