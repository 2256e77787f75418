"""The `single` scenario: 256 callers, one call for each step of each task, until all are done."""

import asyncio
import sys
import time
from importlib import import_module
from typing import Protocol

import uvloop

CALLERS = 256
WARM_UP_TASKS = 20
SETTLE_SECONDS = 0.3


class Side(Protocol):
    async def submit(self, index: int) -> None:
        """Everything that the caller of one task does."""

    async def drain(self) -> None:
        """Return once every submitted task is recorded as done."""

    async def states(self) -> dict[str, int]:
        """How many tasks are in each state, with `done` for the finished."""


async def tasks_per_second(side: Side, tasks: int) -> float:
    for index in range(WARM_UP_TASKS):
        await side.submit(index)
    await side.drain()
    await asyncio.sleep(SETTLE_SECONDS)
    todo = iter(range(tasks))

    async def caller() -> None:
        for index in todo:
            await side.submit(index)

    began = time.monotonic()
    await asyncio.gather(*(caller() for _ in range(CALLERS)))
    await side.drain()
    elapsed = time.monotonic() - began
    states = await side.states()
    if states != {"done": tasks + WARM_UP_TASKS}:
        raise RuntimeError(f"not every task was recorded as done exactly once: {states}")
    return tasks / elapsed


async def _measure(side: str, database_url: str, tasks: int) -> float:
    async with import_module(f"benchmarks.{side}_side").open_side(database_url) as opened:
        return await tasks_per_second(opened, tasks)


if __name__ == "__main__":
    print(uvloop.run(_measure(sys.argv[1], sys.stdin.read(), int(sys.argv[2]))))
