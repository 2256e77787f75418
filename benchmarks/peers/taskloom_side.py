"""Taskloom as `taskloom up` runs it, through the Python client with a worker's token."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator
from functools import partial
from itertools import pairwise

import uvloop

from benchmarks.peers.side import Call
from benchmarks.peers.workers import STAMPED, stamp, workers
from benchmarks.servers import taskloom_up
from taskloom import Client, Status

POLL_SECONDS = 0.02
#: How many loops the one worker process runs.
LOOPS = {"batch": 8, "idle": 1, "serial": 1}
CLAIMED_AT_ONCE = 1000


class TaskloomSide:
    submitted_at_once = 250

    def __init__(self, loom: Client, connect, servers: dict[str, int]) -> None:
        self._loom = loom
        self._connect = connect
        self.servers = servers
        self._submitted = 0

    async def call(self, index: int) -> None:
        await self._call(self._loom, index)

    async def connect(self) -> Call:
        return partial(self._call, await self._connect())

    async def _call(self, loom: Client, index: int) -> None:
        self._submitted += 1
        task = await loom.create(f"noop {index}")
        await loom.claim(task.id, start=True)
        await loom.complete(task.id)

    async def submit(self, indexes: range) -> None:
        self._submitted += len(indexes)
        await self._loom.create_many([{"title": f"noop {index}"} for index in indexes])

    async def submit_chain(self, indexes: range) -> None:
        self._submitted += len(indexes)
        tasks = [{"id": f"hop-{index}", "title": f"hop {index}"} for index in indexes]
        for before, task in pairwise(tasks):
            task["depends_on"] = [before["id"]]
        await self._loom.create_many(tasks)

    async def drain(self) -> None:
        """Until all are committed as completed, and then until the board shows that."""
        while await self._completed() < self._submitted:  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)
        while (await self._loom.board()).counts[Status.COMPLETED] < self._submitted:
            pass

    async def states(self) -> dict[str, int]:
        counts = (await self._loom.board()).counts
        return {
            "done" if s is Status.COMPLETED else s: count for s, count in counts.items() if count
        }

    async def _completed(self) -> int:
        return (await self._loom.list(status=Status.COMPLETED, limit=1)).total


@contextlib.asynccontextmanager
async def open_side(database_url: str, scenario: str) -> AsyncIterator[TaskloomSide]:
    async with taskloom_up(database_url) as home, contextlib.AsyncExitStack() as stack:
        url = home.connection["url"]
        async with Client.connect(url, home.connection["token"]) as admin:
            token = (await admin.create_key("bench")).token

        async def connect() -> Client:
            return await stack.enter_async_context(Client.connect(url, token))

        side = TaskloomSide(await connect(), connect, home.pids)
        count = int(scenario in LOOPS)
        async with workers(__name__, count, scenario, TASKLOOM_URL=url, TASKLOOM_TOKEN=token):
            yield side


async def _work_one_by_one(loom: Client) -> None:
    async for job in loom.work(claim_ahead=sys.argv[1] == "serial"):
        stamp(job.task.title)
        await job.complete()


async def _work_in_bulk(loom: Client) -> None:
    while True:
        if tasks := await loom.claim_next(
            count=CLAIMED_AT_ONCE, start=True, lease_seconds=60, wait_seconds=5
        ):
            await loom.complete_many([task.id for task in tasks])


async def _work(scenario: str) -> None:
    loop = _work_one_by_one if scenario in STAMPED else _work_in_bulk
    async with Client.connect() as loom:
        print("ready", flush=True)
        await asyncio.gather(*(loop(loom) for _ in range(LOOPS[scenario])))


if __name__ == "__main__":
    uvloop.run(_work(sys.argv[1]))
