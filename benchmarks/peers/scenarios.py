"""The work that both sides do. As a program, it runs one scenario on one side."""

import asyncio
import json
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Awaitable, Callable, Sequence
from importlib import import_module
from itertools import pairwise
from typing import NamedTuple

import uvloop

from benchmarks.cpu import CpuMeter
from benchmarks.peers.side import Call, Side
from benchmarks.peers.workers import STAMPS_VARIABLE, starts

CALLERS = 256
CONNECTIONS = 64
LANES = 4
WARM_UP_TASKS = 20
SETTLE_SECONDS = 0.3
IDLE_GAP_SECONDS = 0.03


async def single(side: Side, tasks: range) -> float:
    return await _rate(side, tasks, [side.call] * CALLERS)


async def connections(side: Side, tasks: range) -> float:
    return await _rate(side, tasks, [await side.connect() for _ in range(CONNECTIONS)])


async def batch(side: Side, tasks: range) -> float:
    async def submit(first: int) -> None:
        await side.submit(range(first, min(first + side.submitted_at_once, tasks.stop)))

    return side.submitted_at_once * await _rate(
        side, tasks[:: side.submitted_at_once], [submit] * LANES
    )


async def idle(side: Side, tasks: range) -> float:
    sent = {}
    for index in tasks:
        await asyncio.sleep(random.uniform(0.5, 1.5) * IDLE_GAP_SECONDS)
        sent[index] = time.monotonic()
        await side.submit(range(index, index + 1))
    await side.drain()
    return 1000 * statistics.median(at - sent[index] for index, at in starts() if index in tasks)


async def serial(side: Side, tasks: range) -> float:
    await side.submit_chain(tasks)
    await side.drain()
    started = [(index, at) for index, at in starts() if index in tasks]
    if [index for index, _ in started] != list(tasks):
        raise RuntimeError("the chain ran out of order")
    return 1000 * statistics.median(later[1] - earlier[1] for earlier, later in pairwise(started))


async def _rate(side: Side, indexes: range, callers: Sequence[Call]) -> float:
    todo = iter(indexes)

    async def keep_calling(call: Call) -> None:
        for index in todo:
            await call(index)

    began = time.monotonic()
    await asyncio.gather(*map(keep_calling, callers))
    await side.drain()
    return len(indexes) / (time.monotonic() - began)


class Scenario(NamedTuple):
    run: Callable[[Side, range], Awaitable[float]]
    tasks: int
    unit: str
    has_workers: bool
    """Otherwise each caller does whatever its side leaves to it."""


SCENARIOS = {
    "single": Scenario(single, 15_000, "tasks/s", has_workers=False),
    "connections": Scenario(connections, 8_000, "tasks/s", has_workers=False),
    "batch": Scenario(batch, 100_000, "tasks/s", has_workers=True),
    "idle": Scenario(idle, 200, "ms", has_workers=True),
    "serial": Scenario(serial, 200, "ms", has_workers=True),
}


async def measure(side_name: str, name: str, database_url: str, postgres_pid: int) -> dict:
    scenario = SCENARIOS[name]
    open_side = import_module(f"benchmarks.peers.{side_name}_side").open_side
    async with open_side(database_url, name) as side:
        for index in range(WARM_UP_TASKS):
            await (
                side.submit(range(index, index + 1)) if scenario.has_workers else side.call(index)
            )
        await side.drain()
        await asyncio.sleep(SETTLE_SECONDS)
        meter = CpuMeter({"clients": os.getpid(), "postgres": postgres_pid, **side.servers})
        figure = await scenario.run(side, range(WARM_UP_TASKS, WARM_UP_TASKS + scenario.tasks))
        cpu = {process: seconds / scenario.tasks for process, seconds in meter.read().items()}
        if (states := await side.states()) != {"done": WARM_UP_TASKS + scenario.tasks}:
            raise RuntimeError(f"not every task was recorded as done exactly once: {states}")
    return {"figure": figure, "cpu": cpu}


if __name__ == "__main__":
    with tempfile.NamedTemporaryFile(prefix="taskloom-bench-") as stamps:
        os.environ[STAMPS_VARIABLE] = stamps.name
        print(json.dumps(uvloop.run(measure(**json.load(sys.stdin)))))
