"""Nothing is lost or done twice while the writer, Postgres or NATS is away."""

import asyncio
import contextlib
from datetime import UTC, datetime

import pytest

from taskloom import Client, DependencyCycle, TaskExists, Unavailable
from taskloom_services.local.checks import postgres_connection
from tests.support import eventually
from tests.support.plain import next_json
from tests.support.steps import (
    add,
    clock_passes,
    current_board,
    finish,
    history,
    ids,
    listed,
    plan,
    reaches,
    waiting_claim,
)
from tests.support.wire import outcomes, request


@contextlib.asynccontextmanager
async def database_away(servers, stack):
    async with postgres_connection(stack.database_url) as own:
        name = await own.fetchval("SELECT current_database()")
    async with postgres_connection(servers.postgres.url(servers.port)) as operator:
        await operator.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        try:
            await operator.execute(
                "SELECT pg_terminate_backend(pid, 10000) FROM pg_stat_activity WHERE datname = $1",
                name,
            )
            yield
        finally:
            await operator.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")


async def test_commands_wait_in_order_for_the_writer_and_stale_claims_expire(rig, rig_wire):
    await rig.kill("writer")
    for command in (
        request("task.create", task="job", title="Job"),
        request("task.claim", task="job", deadline=datetime.now(UTC).isoformat()),
        request("task.claim", task="job"),
    ):
        await rig_wire.post(command)

    await rig.start("writer")

    assert outcomes([await rig_wire.receive() for _ in range(3)]) == ["ok", "EXPIRED", "ok"]


async def test_a_caller_that_gave_up_can_resend_and_its_command_counts_once(rig, rig_team):
    async with Client.connect(rig.nats_url, rig_team.token, timeout=2) as impatient:
        await rig.kill("writer")
        with pytest.raises(Unavailable) as refused:
            await impatient.create("Once")
    await rig.start("writer")

    await rig_team.admin.create("Once", command_id=refused.value.details["id"])

    assert await listed(rig_team.admin) == ["T-1"]


async def test_commands_and_queries_wait_for_the_database(servers, rig, rig_team, rig_wire):
    loom = rig_team.admin
    await add(loom, "job")

    async with database_away(servers, rig):
        await rig_wire.post(request("task.claim", task="job", start=True))
        await rig_wire.post(request("task.complete", task="job"))
        reading = asyncio.create_task(loom.wait("job"))
        await eventually(lambda: "not currently accepting connections" in rig.log("writer"))

    assert outcomes([await rig_wire.receive() for _ in range(2)]) == ["ok", "ok"]
    assert (await reading).status == "completed"


async def test_a_writer_that_is_killed_under_load_loses_and_repeats_nothing(rig, rig_team):
    loom = rig_team.admin
    under_way, restarted = asyncio.Event(), asyncio.Event()

    async def keep_creating():
        created = []
        while not restarted.is_set():
            created.append((await loom.create("Work")).id)
            under_way.set()
        return created

    callers = asyncio.gather(*(keep_creating() for _ in range(20)))
    await under_way.wait()
    await rig.kill("writer")
    await rig.start("writer")
    restarted.set()

    acknowledged = [task for created in await callers for task in created]
    assert sorted(acknowledged) == sorted(await listed(loom))
    assert (await loom.info()).seq == len(acknowledged)


async def test_a_new_writer_knows_everything_that_the_last_one_did(rig, rig_team):
    loom = rig_team.admin
    await add(loom, "base", "gate", "T-1")
    await add(loom, "middle", depends_on=["base"])
    await add(loom, "top", depends_on=["middle"])
    await plan(loom, "gated", "inherits", depends_on=["gate"])
    await plan(loom, "doomed", "member")
    for task, priority in [("low", "low"), ("old", "high"), ("new", "high"), ("first", "critical")]:
        await loom.create(task, priority=priority, tags=["ranked"])
    await add(loom, "later", priority="critical", tags=["ranked"], scheduled_at="2999-01-01")
    claim = await waiting_claim(loom, lease_seconds=60, tags=["awaited"])

    await rig.kill("writer")
    await rig.start("writer")

    with pytest.raises(DependencyCycle):
        await loom.depend("base", ["top"])
    with pytest.raises(DependencyCycle):
        await loom.depend("gate", ["inherits"])
    with pytest.raises(TaskExists):
        await add(loom, "T-1")
    assert (await loom.cancel("doomed")).cancelled_tasks == ["member"]
    assert (await finish(loom, "base")).unblocked_tasks == ["middle"]
    assert (await finish(loom, "gate")).unblocked_tasks == ["gated", "inherits"]
    ranked = await loom.claim_next(count=10, tags=["ranked"])
    assert [task.title for task in ranked] == ["first", "old", "new", "low"]
    assert (await loom.create("Awaited", tags=["awaited"])).id == "T-6"
    assert ids(await claim) == ["T-6"]


async def test_the_relay_publishes_what_its_predecessor_only_committed(
    rig, rig_team, rig_wire, rig_database
):
    await add(rig_team.admin, "a", "b", "c")
    await rig.kill("writer")
    await rig_database.execute(
        "INSERT INTO relay_positions VALUES ($1, 1) ON CONFLICT (workspace) DO UPDATE SET seq = 1",
        rig_team.workspace,
    )
    live = await rig_wire.subscribe(f"taskloom.events.{rig_team.workspace}.>")

    await rig.start("writer")

    assert [event["subject"] for event in await next_json(live)] == ["b", "c"]


async def test_no_lease_runs_out_because_the_server_was_down(rig, rig_team, rig_database):
    loom = rig_team.admin
    await add(loom, "job")
    await loom.claim("job", start=True, lease_seconds=60)
    await rig.kill("writer")
    await rig_database.execute(
        """
        UPDATE tasks SET
            wake_at = '2020-01-01Z',
            document = convert_to((
                as_json(document)::jsonb || '{"lease_expires_at": "2020-01-01T00:00:00Z"}'
            )::text, 'UTF8')
        WHERE workspace = $1
        """,
        loom.workspace,
    )

    await rig.start("writer", "clock")
    await clock_passes(loom, 0.01)

    assert (await loom.complete("job")).attempt == 1
    assert await history(loom, "job") == ["created", "claimed", "completed"]


async def test_everything_goes_on_after_nats_has_lost_its_store(rig, rig_team):
    loom = rig_team.admin
    await rig.start_process("followers", "resolver", "projector", "clock")
    await plan(loom, "project", "job")
    first = await loom.claim("job", start=True, command_id="claim")

    await rig.restart_nats(wipe=True)

    assert await loom.claim("job", start=True, command_id="claim") == first
    await loom.complete("job")
    await reaches(loom, "project", "completed")
    assert (await current_board(loom)).counts["completed"] == 1
    await clock_passes(loom, 0.01)
