"""A partition has one writer, and a standby takes its place."""

import asyncio
import contextlib

import pytest

from taskloom_services.foundation.database import OUTAGES
from taskloom_services.local.checks import postgres_connection
from taskloom_services.writer.fence import own_partition
from tests.support import eventually
from tests.support.owners import OWNERS
from tests.support.processes import paused
from tests.support.steps import add, current_board, finish, listed, plan, reaches
from tests.support.wire import outcome, request


async def test_a_standby_takes_over_from_a_killed_writer(rig, rig_team):
    loom = rig_team.admin
    await rig.start_process("standby", "writer")
    await add(loom, "job")
    await loom.claim("job", start=True)

    await rig.kill("writer")

    assert (await loom.complete("job")).version == 3


async def test_a_paused_writer_is_replaced_and_cannot_commit_when_it_wakes(
    rig, rig_team, rig_wire, rig_database
):
    loom = rig_team.admin
    await rig.start_process("standby", "writer")
    await add(loom, "job")
    owner = await rig_database.fetchval(OWNERS)
    starts = rig.log("writer").count("started")

    with paused(rig.pid("writer")):
        # The paused writer is handed this too, and will find it when it wakes.
        assert outcome(await rig_wire.send(request("task.claim", task="job"))) == "ok"
        await loom.release("job")
    await eventually(lambda: rig.log("writer").count("started") > starts)

    assert await rig_database.fetchval(OWNERS) not in (owner, None)
    task = await loom.note("job", "Still one writer")
    assert (task.status, task.version, loom.seq) == ("pending", 3, 4)

    await rig.kill("standby")
    assert (await loom.claim("job")).attempt == 2


async def test_a_replaced_writer_has_no_connection_left_and_gets_no_new_one(servers):
    async with servers.database() as url, own_partition(url, 0) as old, old.pool.acquire() as held:
        await old.owner.close()

        async with own_partition(url, 0) as new:
            with pytest.raises(OUTAGES):
                await held.execute("SELECT")
            with pytest.raises(ConnectionError, match="no longer owns"):
                await old.pool.execute("SELECT")
            assert await new.pool.fetchval("SELECT true")


async def test_partitions_have_writers_of_their_own_and_fail_apart(own_stack):
    stack = await own_stack("auth", partitions=2)
    await stack.start_process("first", "writer", writer_partitions="[0]")
    await asyncio.gather(
        stack.start_process("second", "writer", writer_partitions="[1]"),
        stack.start_process("followers", "reader", "resolver", "projector"),
    )
    async with contextlib.AsyncExitStack() as teams:
        by_partition = {}
        while len(by_partition) < 2:
            loom = (await teams.enter_async_context(stack.team())).admin
            await plan(loom, "project", "job")
            by_partition[await partition_of(stack, loom.workspace)] = loom
        running, stopped = by_partition[0], by_partition[1]

        await stack.kill("second")
        waiting = asyncio.create_task(stopped.create("Waits"))
        await finish(running, "job")
        await reaches(running, "project", "completed")
        assert (await current_board(running)).counts["completed"] == 1
        assert await listed(stopped) == ["project", "job"]

        await stack.start("second")
        assert (await waiting).id == "T-1"


async def partition_of(stack, workspace):
    async with postgres_connection(stack.database_url) as database:
        return await database.fetchval(
            "SELECT partition FROM workspaces WHERE name = $1", workspace
        )
