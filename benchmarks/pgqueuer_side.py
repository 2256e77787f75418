"""PgQueuer on asyncpg and uvloop, with its default (fully logged) tables and its best options."""

import asyncio
import contextlib
import os
import sys
from collections.abc import AsyncIterator

import asyncpg
import uvloop
from pgqueuer.db import AsyncpgDriver, AsyncpgPoolDriver
from pgqueuer.models import Job
from pgqueuer.qm import QueueManager
from pgqueuer.queries import Queries

POOL_CONNECTIONS = 8
JOBS_TAKEN_AT_ONCE = 250
POLL_SECONDS = 0.02

_DSN_VARIABLE = "BENCH_DATABASE_URL"


class PgQueuerSide:
    def __init__(self, pool: asyncpg.Pool) -> None:
        self._pool = pool
        self.queries = Queries(AsyncpgPoolDriver(pool))

    async def submit(self, index: int) -> None:
        await self.queries.enqueue("task", f"noop {index}".encode())

    async def drain(self) -> None:
        while await self._pool.fetchval("SELECT max(id) FROM pgqueuer") is not None:  # noqa: ASYNC110
            await asyncio.sleep(POLL_SECONDS)

    async def states(self) -> dict[str, int]:
        rows = await self._pool.fetch(
            "SELECT status::text, count(*) FROM pgqueuer GROUP BY 1 UNION ALL "
            "SELECT 'done', count(*) FROM pgqueuer_log WHERE status = 'successful'"
        )
        return {row[0]: row[1] for row in rows}


@contextlib.asynccontextmanager
async def open_side(database_url: str) -> AsyncIterator[PgQueuerSide]:
    async with asyncpg.create_pool(
        database_url, min_size=POOL_CONNECTIONS, max_size=POOL_CONNECTIONS, reset=_keep_session
    ) as pool:
        side = PgQueuerSide(pool)
        await side.queries.install()
        worker = await asyncio.create_subprocess_exec(
            sys.executable, "-m", __name__, env=os.environ | {_DSN_VARIABLE: database_url}
        )
        try:
            yield side
        finally:
            worker.kill()
            await worker.wait()


async def _keep_session(_connection: object) -> None:
    """Skip asyncpg's reset query on release: it would add a round trip to each submit."""


async def _work() -> None:
    connection = await asyncpg.connect(os.environ[_DSN_VARIABLE])
    manager = QueueManager(Queries(AsyncpgDriver(connection)))

    @manager.entrypoint("task")
    async def task(_job: Job) -> None:
        pass

    await manager.run(batch_size=JOBS_TAKEN_AT_ONCE)


if __name__ == "__main__":
    uvloop.run(_work())
