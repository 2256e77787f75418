"""Workspaces that share a writer do not wait for each other."""

import asyncio
import contextlib
from types import SimpleNamespace

import nats
import pytest

from taskloom import limits
from taskloom_services.foundation.runtime import run_service
from taskloom_services.foundation.settings import Settings
from taskloom_services.foundation.streams import COMMANDS
from taskloom_services.writer import lane, service, store
from taskloom_services.writer.backlog import fetch_body
from taskloom_services.writer.inbox import HELD_BYTES
from taskloom_services.writer.uptime import STALL_SECONDS
from tests.support import eventually
from tests.support.steps import add, clock_passes, history
from tests.support.wire import Wire, outcome, outcomes, request

BLOCKED_BY_US = """
    SELECT count(*) FROM pg_locks
    WHERE NOT granted AND pg_backend_pid() = ANY(pg_blocking_pids(pid))
"""


@pytest.fixture
async def neighbour(rig):
    async with rig.team() as team, Wire.connect(team.nats_url, team.token) as wire:
        yield wire


@pytest.fixture
async def writer_in_this_process(rig, rig_team):
    """So that a test can lower its limits."""
    await rig.stop("writer")
    running = asyncio.create_task(run_service("writer", service.run, Settings(**rig.settings)))
    yield
    running.cancel()
    await asyncio.wait([running])


@contextlib.asynccontextmanager
async def commit_held_up(wire, database):
    """The workspace's first task, T-1, is on its way into Postgres until this ends."""
    async with database.transaction():
        await database.execute("SELECT FROM workspaces WHERE name = $1 FOR UPDATE", wire.workspace)
        await wire.post(request("task.create", title="Held up"))
        await eventually(lambda: database.fetchval(BLOCKED_BY_US))
        yield


async def created(wire, count):
    return [(await wire.receive())["result"]["task"] for _ in range(count)]


async def test_a_slow_commit_holds_up_only_its_workspace(rig_wire, rig_database, neighbour):
    async with commit_held_up(rig_wire, rig_database):
        assert (await neighbour.create("Meanwhile"))["id"] == "T-1"

    assert outcome(await rig_wire.receive()) == "ok"


async def test_a_backlog_holds_up_only_its_workspace_and_keeps_its_order(
    rig_wire, rig_database, neighbour
):
    text = "x" * limits.TEXT_BYTES
    titles = [f"Number {number}" for number in range(2 * HELD_BYTES // len(text))]

    async with commit_held_up(rig_wire, rig_database):
        for title in titles:
            await rig_wire.post(request("task.create", title=title, description=text))
        assert (await neighbour.create("Meanwhile"))["id"] == "T-1"

    _, *tasks = await created(rig_wire, 1 + len(titles))
    assert [task["title"] for task in tasks] == titles
    assert {task["description"] for task in tasks} == {text}


async def test_a_command_overtakes_another_workspaces_large_plan(rig_wire, neighbour):
    await neighbour.create("Loads the workspace")
    tasks = [{"title": f"Step {number}"} for number in range(limits.PROJECT_TASKS)]

    await rig_wire.post(request("project.create", title="Large", tasks=tasks))
    later = await neighbour.create("Meanwhile")

    assert rig_wire.replies.pending_msgs == 0
    assert later["id"] == "T-2"
    assert outcome(await rig_wire.receive()) == "ok"


@pytest.mark.usefixtures("writer_in_this_process")
async def test_past_the_limit_of_its_backlog_a_workspace_is_told_to_send_again(
    rig_wire, rig_database, neighbour, monkeypatch
):
    monkeypatch.setattr(limits, "WAITING_MESSAGES", 2)
    excess = [request("task.create", title="Excess")]

    async with commit_held_up(rig_wire, rig_database):
        for _ in range(2):
            await rig_wire.post(request("task.create", title="Waits"))
        assert outcomes(await rig_wire.send(excess)) == ["UNAVAILABLE"]
        assert (await neighbour.create("Meanwhile"))["id"] == "T-1"

    assert [task["id"] for task in await created(rig_wire, 3)] == ["T-1", "T-2", "T-3"]
    assert (await rig_wire.send(excess))[0]["result"]["task"]["id"] == "T-4"


@pytest.mark.usefixtures("writer_in_this_process")
async def test_a_full_cache_drops_the_resting_workspace_and_keeps_the_busy_one(
    rig_wire, neighbour, monkeypatch
):
    loaded = []
    load = store.Store.load

    async def noting(self, ledger, need):
        loaded.append(ledger.workspace)
        await load(self, ledger, need)

    monkeypatch.setattr(store, "CACHE_BYTES", 7 * limits.TEXT_BYTES // 4)
    for wire in (neighbour, rig_wire):
        await wire.send(request("task.create", title="Long", description="x" * 200 * limits.KIB))
    monkeypatch.setattr(store.Store, "load", noting)

    for wire in (rig_wire, neighbour):
        assert outcome(await wire.send(request("task.claim", task="T-1"))) == "ok"
    assert set(loaded) == {neighbour.workspace}


@pytest.mark.usefixtures("writer_in_this_process")
async def test_a_workspace_that_fell_idle_goes_on_where_it_stopped(rig_wire, monkeypatch):
    monkeypatch.setattr(lane, "IDLE_SECONDS", 0)
    first = request("task.create", title="First")
    reply = await rig_wire.send(first)

    assert await rig_wire.send(first) == reply
    assert (await rig_wire.create("Second"))["id"] == "T-2"


async def test_finished_messages_leave_the_stream_and_unfinished_ones_stay(
    rig, rig_wire, rig_database, neighbour
):
    async def stored(count):
        return await rig.stored_commands() == count

    async def create_five():
        for _ in range(5):
            await neighbour.post(request("task.create", title="Done at once"))
        await created(neighbour, 5)

    await create_five()
    async with commit_held_up(rig_wire, rig_database):
        await create_five()
        await eventually(lambda: stored(1))
    await eventually(lambda: stored(0))


async def test_no_lease_runs_out_because_a_commit_was_held_up(
    rig, rig_team, rig_wire, rig_database
):
    async def tick_waits_behind_it():
        return (await services.jetstream().stream_info(COMMANDS)).state.last_seq > held_up

    await rig.start("clock")
    loom = rig_team.admin
    await add(loom, "job")
    await loom.claim("job", start=True, lease_seconds=STALL_SECONDS + 1)

    async with (
        await nats.connect(rig.settings["nats_url"]) as services,
        commit_held_up(rig_wire, rig_database),
    ):
        held_up = (await services.jetstream().stream_info(COMMANDS)).state.last_seq
        await eventually(tick_waits_behind_it)
    await clock_passes(loom, 0.01)

    assert await history(loom, "job") == ["created", "claimed"]


async def test_a_body_is_not_read_back_from_another_senders_message(rig, rig_wire, rig_database):
    """A stream that was made anew gives out the same numbers again."""
    async with (
        await nats.connect(rig.settings["nats_url"]) as services,
        commit_held_up(rig_wire, rig_database),
    ):
        seq = (await services.jetstream().stream_info(COMMANDS)).state.last_seq
        stored = await services.jetstream().get_msg(COMMANDS, seq)
        metadata = SimpleNamespace(sequence=SimpleNamespace(stream=seq))
        theirs = stored.subject.replace(rig_wire.workspace, "another")

        bodies = [
            await fetch_body(services, SimpleNamespace(subject=subject, metadata=metadata))
            for subject in (stored.subject, theirs)
        ]

    assert bodies == [stored.data, None]
