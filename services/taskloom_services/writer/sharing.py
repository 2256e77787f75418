"""Keeping one workspace's work from holding the event loop that all of them share."""

import asyncio
import time
from collections.abc import Callable
from typing import Final, TypeVar

SLICE_SECONDS: Final = 0.002

_Result = TypeVar("_Result")


class TimeSlice:
    """For a loop of short steps."""

    def __init__(self) -> None:
        self._ends = time.perf_counter() + SLICE_SECONDS

    def is_over(self) -> bool:
        return time.perf_counter() > self._ends

    async def give_way(self) -> None:
        await asyncio.sleep(0)
        self._ends = time.perf_counter() + SLICE_SECONDS


async def compute(step: Callable[[], _Result], *, is_long: bool) -> _Result:
    """For one step that cannot pause. A long one gets a thread, which the interpreter preempts."""
    return await asyncio.to_thread(step) if is_long else step()
