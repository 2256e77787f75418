"""Setting up the database, from several processes that may die half way."""

import asyncio
import contextlib
import sys
from asyncio.subprocess import PIPE

import pytest

from taskloom_services.foundation.database import OUTAGES
from taskloom_services.foundation.schema import MIGRATIONS, migrate
from taskloom_services.foundation.settings import Settings, SetupError
from taskloom_services.local.checks import postgres_connection
from tests.support import eventually

PROGRAM = """
import asyncio, sys
from taskloom_services.foundation.database import OUTAGES
from taskloom_services.foundation.schema import migrate
from taskloom_services.foundation.settings import Settings
print(asyncio.run(migrate(Settings(database_url=sys.argv[1], partitions=sys.argv[2]))))
"""
WAITING = """
    SELECT pid FROM pg_stat_activity
    WHERE datname = current_database() AND wait_event_type = 'Lock' AND wait_event = $1
"""
#: The first migration creates a table of this name near its end.
IN_THE_WAY = "CREATE TABLE browser_passes ()"


@pytest.fixture
async def url(servers):
    async with servers.database() as empty:
        yield empty


@contextlib.asynccontextmanager
async def migrations_held_up(url):
    async with postgres_connection(url) as connection:
        await connection.execute(f"BEGIN; {IN_THE_WAY}")
        yield


async def start(url, partitions):
    command = (sys.executable, "-c", PROGRAM, url, str(partitions))
    return await asyncio.create_subprocess_exec(*command, stdout=PIPE)


async def test_of_processes_that_start_together_one_finishes_what_a_killed_one_began(url):
    async with postgres_connection(url) as database:

        async def all_wait():
            return len(await database.fetch(WAITING, "advisory")) == len(others)

        async with migrations_held_up(url):
            doomed = await start(url, partitions=9)
            await eventually(lambda: database.fetch(WAITING, "transactionid"))
            others = [await start(url, partitions) for partitions in (2, 3, 4)]
            await eventually(all_wait)
            doomed.kill()
            await doomed.wait()
        answers = {int((await other.communicate())[0]) for other in others}

        assert answers in ({2}, {3}, {4})
        applied = await database.fetchval("SELECT count(*) FROM _pogo_migration")
        assert applied == len(list(MIGRATIONS.glob("*.sql")))


async def test_a_connection_that_is_lost_half_way_is_an_outage_and_leaves_nothing(url):
    settings = Settings(database_url=url)
    async with postgres_connection(url) as database:
        async with migrations_held_up(url):
            migrating = asyncio.create_task(migrate(settings))
            pid = await eventually(lambda: database.fetchval(WAITING, "transactionid"))
            await database.execute("SELECT pg_terminate_backend($1)", pid)
            with pytest.raises(OUTAGES):
                await migrating

        assert await database.fetchval("SELECT to_regclass('tasks')") is None
    assert await migrate(settings) == 1


async def test_a_migration_that_postgres_refuses_is_named_and_not_tried_for_ever(url):
    async with postgres_connection(url) as database:
        await database.execute(IN_THE_WAY)

        with pytest.raises(SetupError, match='"browser_passes" already exists'):
            await migrate(Settings(database_url=url))

        assert await database.fetchval("SELECT to_regclass('tasks')") is None


async def test_a_service_exits_on_a_newer_schema(stack, url):
    await migrate(Settings(database_url=url))
    async with postgres_connection(url) as database:
        await database.execute(
            "INSERT INTO _pogo_migration (migration_hash, migration_id, schema_name) "
            "VALUES ('', '9999_future', 'public')"
        )
    child = stack._add("old", ["clock"], {"database_url": url})

    await child.start()

    assert (await child.wait()).endswith("status 1")
    assert "newer Taskloom (migration 9999_future)" in stack.log("old")
