"""Slow queries hold up only their own workspace, and not for ever."""

import asyncio
import contextlib

import pytest

from taskloom import LimitExceeded, limits
from taskloom_services.foundation.database import POOL_CONNECTIONS, create_pool
from tests.support import eventually
from tests.support.steps import add

WAITING = """
    SELECT pid FROM pg_locks JOIN pg_database ON database = oid
    WHERE datname = current_database() AND relation = 'notes'::regclass AND NOT granted
"""


@contextlib.asynccontextmanager
async def notes_locked(rig):
    async with (
        create_pool(rig.database_url, "test") as pool,
        pool.acquire() as connection,
        connection.transaction(),
    ):
        await connection.execute("LOCK TABLE notes")
        yield connection


async def test_one_workspace_cannot_take_every_connection(rig, rig_team):
    busy = rig_team.admin
    await add(busy, "job")
    async with rig.team() as other, asyncio.TaskGroup() as slow:
        await add(other.admin, "own")
        async with notes_locked(rig) as connection:
            for after in range(2 * POOL_CONNECTIONS):
                slow.create_task(busy.list_notes("job", after=after))
                await other.admin.info()  # So that each goes in a message of its own.
            await eventually(lambda: connection.fetch(WAITING))

            assert (await other.admin.get("own")).id == "own"
            assert len(await connection.fetch(WAITING)) < POOL_CONNECTIONS / 2


async def test_a_query_that_the_database_stops_is_refused_with_the_limit(rig, rig_team):
    await add(rig_team.admin, "job")
    async with notes_locked(rig) as connection:
        slow = asyncio.create_task(rig_team.admin.list_notes("job"))
        [(pid,)] = await eventually(lambda: connection.fetch(WAITING))

        await connection.execute("SELECT pg_cancel_backend($1)", pid)

        with pytest.raises(LimitExceeded, match="10 seconds"):
            await slow


async def test_the_database_stops_the_readers_statements_at_the_limit(rig):
    async with create_pool(rig.database_url, "reader") as pool:
        assert await pool.fetchval("SHOW statement_timeout") == f"{limits.QUERY_SECONDS}s"
