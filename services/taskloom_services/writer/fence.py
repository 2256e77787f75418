"""Making sure that a partition has one writer.

The writer holds an advisory lock on the one connection that it commits through. To lose the lock
is to lose the connection, so a writer that was paused and replaced has no way left to commit.
"""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Iterator
from typing import Final

from taskloom_services.foundation import database
from taskloom_services.foundation.database import Connection, sql

#: A live writer uses its connection at least this often.
PULSE_SECONDS: Final = 1.0
#: A standby ends the connection of a writer that has been silent for this long.
SILENCE_SECONDS: Final = 3.5
STANDBY_SECONDS: Final = 0.25

_LOCK_SPACE: Final = 0x6C6F6F6D  # "loom"
_EVICT: Final = sql("writer", "evict_silent_writer")

# Every statement here probes an index. With the other plans ruled out, a plan that is made once,
# on empty tables, stays right as they grow.
_PLANNER: Final = {
    "plan_cache_mode": "force_generic_plan",
    "enable_seqscan": "off",
    "enable_bitmapscan": "off",
    "enable_hashjoin": "off",
    "enable_mergejoin": "off",
}

_longest_batch_seconds = 0.0


@contextlib.contextmanager
def computing() -> Iterator[None]:
    """Note how long a batch keeps this process busy, and so silent.

    A writer that is evicted over one huge batch becomes a standby that allows its successor that
    long. Otherwise the two would evict each other for ever.
    """
    global _longest_batch_seconds
    began = time.thread_time()
    try:
        yield
    finally:
        _longest_batch_seconds = max(_longest_batch_seconds, time.thread_time() - began)


@contextlib.asynccontextmanager
async def writers_connection(dsn: str, name: str) -> AsyncIterator[Connection]:
    connection = await database.connect(dsn, name, statement_timeout="0", **_PLANNER)
    try:
        yield connection
    finally:
        connection.terminate()


@contextlib.asynccontextmanager
async def own_partition(dsn: str, partition: int) -> AsyncIterator[Connection]:
    """Stand by until the partition is free, then give the connection that owns it."""
    async with writers_connection(dsn, f"writer {partition}") as connection:
        # An acknowledged command must be on disk, whatever the server's default is.
        if await connection.fetchval("SHOW synchronous_commit") == "off":
            await connection.execute("SET synchronous_commit = on")
        lock = "SELECT pg_try_advisory_lock($1, $2)"
        while not await connection.fetchval(lock, _LOCK_SPACE, partition):
            patience = max(SILENCE_SECONDS, 3 * _longest_batch_seconds)
            await connection.execute(_EVICT, _LOCK_SPACE, partition, patience)
            await asyncio.sleep(STANDBY_SECONDS)
        yield connection
