"""Taskloom as `taskloom up` runs it, through the Python client with a worker's token."""

import contextlib
from collections.abc import AsyncIterator

from benchmarks.servers import taskloom_up
from taskloom import Client, Status


class TaskloomSide:
    def __init__(self, loom: Client) -> None:
        self._loom = loom

    async def submit(self, index: int) -> None:
        task = await self._loom.create(f"noop {index}")
        await self._loom.claim(task.id, start=True)
        await self._loom.complete(task.id)

    async def drain(self) -> None:
        """Each reply was a commit, so what is left is for the board to catch up."""
        head = self._loom.seq
        while (await self._loom.board()).seq < head:
            pass

    async def states(self) -> dict[str, int]:
        counts = (await self._loom.board()).counts
        stored = await self._loom.list(status=Status.COMPLETED, limit=1)
        if stored.total != counts[Status.COMPLETED]:
            raise RuntimeError(f"{stored.total} tasks are completed, but the board says {counts}")
        return {
            "done" if s is Status.COMPLETED else s: count for s, count in counts.items() if count
        }


@contextlib.asynccontextmanager
async def open_side(database_url: str) -> AsyncIterator[TaskloomSide]:
    async with taskloom_up(database_url) as home:
        url = home.connection["url"]
        async with Client.connect(url, home.connection["token"]) as admin:
            token = (await admin.create_key("bench")).token
        async with Client.connect(url, token) as loom:
            yield TaskloomSide(loom)
