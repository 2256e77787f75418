"""PgQueuer on asyncpg and uvloop, with its default (fully logged) tables and its best options."""

import asyncio
import contextlib
import os
import sys
from collections.abc import AsyncIterator
from functools import partial
from typing import NamedTuple

import asyncpg
import uvloop
from pgqueuer.db import AsyncpgDriver, AsyncpgPoolDriver
from pgqueuer.models import Job
from pgqueuer.qm import QueueManager
from pgqueuer.queries import Queries

from benchmarks.peers.side import Call
from benchmarks.peers.workers import STAMPED, stamp, workers

POOL_CONNECTIONS = 8
POLL_SECONDS = 0.02

_DSN_VARIABLE = "BENCH_DATABASE_URL"


class Options(NamedTuple):
    workers: int = 1
    taken_at_once: int = 10
    plans: str = "auto"


BEST = {
    "single": Options(taken_at_once=250),
    "connections": Options(taken_at_once=250),
    "batch": Options(workers=2, taken_at_once=1000),
    "idle": Options(plans="force_generic_plan"),
    "serial": Options(taken_at_once=1, plans="force_generic_plan"),
}


class PgQueuerSide:
    submitted_at_once = 250

    def __init__(self, pool: asyncpg.Pool, connect) -> None:
        self._pool = pool
        self._connect = connect
        self.servers: dict[str, int] = {}
        self.queries = Queries(AsyncpgPoolDriver(pool))

    async def call(self, index: int) -> None:
        await _enqueue(self.queries, index)

    async def connect(self) -> Call:
        return partial(_enqueue, Queries(AsyncpgDriver(await self._connect())))

    async def submit(self, indexes: range) -> None:
        payloads = [f"noop {index}".encode() for index in indexes]
        await self.queries.enqueue(["task"] * len(payloads), payloads, [0] * len(payloads))

    async def submit_chain(self, indexes: range) -> None:
        """It has no dependencies: a concurrency limit of one orders the queue instead."""
        await self.submit(indexes)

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
async def open_side(database_url: str, scenario: str) -> AsyncIterator[PgQueuerSide]:
    settings = _session_settings(scenario)
    async with (
        asyncpg.create_pool(
            database_url,
            min_size=POOL_CONNECTIONS,
            max_size=POOL_CONNECTIONS,
            reset=_keep_session,
            server_settings=settings,
        ) as pool,
        contextlib.AsyncExitStack() as stack,
    ):

        async def connect() -> asyncpg.Connection:
            connection = await asyncpg.connect(database_url, server_settings=settings)
            stack.push_async_callback(connection.close)
            return connection

        side = PgQueuerSide(pool, connect)
        await side.queries.install()
        async with workers(
            __name__, BEST[scenario].workers, scenario, **{_DSN_VARIABLE: database_url}
        ):
            yield side


async def _enqueue(queries: Queries, index: int) -> None:
    await queries.enqueue("task", f"noop {index}".encode())


def _session_settings(scenario: str) -> dict[str, str]:
    return {"plan_cache_mode": BEST[scenario].plans}


async def _keep_session(_connection: object) -> None:
    """Skip asyncpg's reset query on release: it would add a round trip to each submit."""


async def _work(scenario: str) -> None:
    connection = await asyncpg.connect(
        os.environ[_DSN_VARIABLE], server_settings=_session_settings(scenario)
    )
    manager = QueueManager(Queries(AsyncpgDriver(connection)))

    @manager.entrypoint("task", concurrency_limit=int(scenario == "serial"))
    async def task(job: Job) -> None:
        if scenario in STAMPED:
            stamp(job.payload.decode())

    print("ready", flush=True)
    await manager.run(batch_size=BEST[scenario].taken_at_once)


if __name__ == "__main__":
    uvloop.run(_work(sys.argv[1]))
