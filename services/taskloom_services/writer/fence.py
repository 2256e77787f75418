"""Making sure that a partition has one writer.

The owner holds an advisory lock on a connection of its own, and each connection that it commits
through shares a second lock. A successor ends those connections before it reads anything. So a
writer that was paused and replaced has no way left to commit.
"""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from typing import Final

from taskloom_services.foundation import database
from taskloom_services.foundation.database import Connection, Pool, sql

#: A live writer uses its connection at least this often.
PULSE_SECONDS: Final = 1.0
#: A standby ends the connection of a writer that has been silent for this long.
SILENCE_SECONDS: Final = 3.5
STANDBY_SECONDS: Final = 0.25
ENDING_SECONDS: Final = 0.01
#: The least and the most. A busy workspace uses two: to commit, and to look up receipts meanwhile.
CONNECTIONS: Final = (2, 6)

_OWNER_LOCK: Final = 0x6C6F6F6D  # "loom"
_COMMIT_LOCK: Final = _OWNER_LOCK + 1
_EVICT: Final = sql("writer", "evict_silent_writer")
_END_EARLIER: Final = sql("writer", "end_earlier_commits")
_OWNER: Final = sql("writer", "find_owner")

# Every statement here probes an index. With the other plans ruled out, a plan that is made once,
# on empty tables, stays right as they grow.
_SESSION: Final = {
    "statement_timeout": "0",
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
}


@dataclass(frozen=True)
class Fence:
    owner: Connection
    pool: Pool
    """Its connections can commit only until the partition has another owner."""

    async def pulse(self) -> None:
        await self.owner.execute("SELECT")


@contextlib.asynccontextmanager
async def writers_connection(dsn: str, name: str) -> AsyncIterator[Connection]:
    connection = await database.connect(dsn, name, **_SESSION)
    try:
        yield connection
    finally:
        connection.terminate()


@contextlib.asynccontextmanager
async def own_partition(dsn: str, partition: int) -> AsyncIterator[Fence]:
    """Stand by until the partition is free, and take it."""
    async with writers_connection(dsn, f"writer {partition}") as owner:
        lock = "SELECT pg_try_advisory_lock($1, $2)"
        while not await owner.fetchval(lock, _OWNER_LOCK, partition):
            await owner.execute(_EVICT, _OWNER_LOCK, partition, SILENCE_SECONDS)
            await asyncio.sleep(STANDBY_SECONDS)
        while await owner.fetchval(_END_EARLIER, _COMMIT_LOCK, partition):  # noqa: ASYNC110
            await asyncio.sleep(ENDING_SECONDS)
        identity = await owner.fetchrow(_OWNER, _OWNER_LOCK, partition)

        async def enlist(connection: Connection) -> None:
            # In this order: a successor that comes after the check is sure to see the lock.
            share = "SELECT pg_advisory_lock_shared($1, $2)"
            await connection.execute(share, _COMMIT_LOCK, partition)
            if await connection.fetchrow(_OWNER, _OWNER_LOCK, partition) != identity:
                raise ConnectionError(f"this writer no longer owns partition {partition}")
            # An acknowledged command must be on disk, whatever the server's default is.
            if await connection.fetchval("SHOW synchronous_commit") == "off":
                await connection.execute("SET synchronous_commit = on")

        pool = database.create_pool(
            dsn, f"commits {partition}", sizes=CONNECTIONS, prepare=enlist, **_SESSION
        )
        try:
            yield Fence(owner, await pool)
        finally:
            pool.terminate()
