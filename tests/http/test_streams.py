"""Server-sent events have no gap and no repeat, and end when they must."""

import asyncio
import contextlib

import httpx
import nats
import pytest

from taskloom import Client, limits
from taskloom.subjects import Sender
from taskloom_services.gateway.feed import WINDOW_BYTES
from taskloom_services.local.checks import postgres_connection
from tests.support import Stack, eventually
from tests.support.calling import caller, metric, refusal, seqs, watching
from tests.support.plain import confirmed
from tests.support.waiting import PATIENCE_SECONDS

OPEN_STREAMS = "taskloom_http_open_streams"
STREAMS_PER_KEY = 3


@pytest.fixture(scope="module")
async def strict(servers, tmp_path_factory):
    """A stack whose gateway has little patience, and can be stopped."""
    settings = {"streams_per_key": STREAMS_PER_KEY, "stream_check_seconds": 0.5}
    settings["shutdown_seconds"] = 8
    async with Stack.open(servers, tmp_path_factory.mktemp("home"), **settings) as stack:
        core = stack.start_process("core", "writer", "reader", "auth")
        await asyncio.gather(core, stack.start("gateway"))
        yield stack


@pytest.fixture
async def strict_team(strict):
    async with strict.team() as team, caller(strict, team.token) as api:
        yield team, api


async def create_many(loom: Client, count):
    for number in range(count):
        await loom.create(f"Task {number}")


async def open_streams_are(api, count):
    return await metric(api, OPEN_STREAMS) == count


async def test_a_stream_begins_now_and_shows_only_its_workspace(api, loom, stack):
    await loom.create("Before")

    async with stack.team() as others, watching(api) as stream:
        await create_many(others.admin, 3)
        await loom.create("After")
        [event] = await stream.take(1)

    assert stream.response.headers["taskloom-seq"] == "1"
    assert [event] == (await api.get("/v1/events/log?after=1")).json()["events"]


async def test_viewers_that_join_during_writes_miss_and_repeat_nothing(api, loom):
    total = 600
    await loom.create_project("Plan", [{"title": "Step"}] * 499)

    async def view():
        async with watching(api, params={"after": 0}) as stream:
            return seqs(await stream.take(total))

    _, *seen = await asyncio.gather(create_many(loom, 100), *(view() for _ in range(10)))

    assert seen == [list(range(1, total + 1))] * 10


async def test_last_event_id_goes_before_after(api, loom):
    await create_many(loom, 3)

    async with watching(api, params={"after": 0}, headers={"Last-Event-ID": "2"}) as stream:
        await loom.create("Live")
        assert seqs(await stream.take(2)) == [3, 4]


async def test_filters_hold_for_logged_and_live_events(api, loom):
    async def claim_and_release_both():
        for task in ("T-1", "T-2"):
            await loom.claim(task)
            await loom.release(task)

    await create_many(loom, 2)
    await claim_and_release_both()

    async with watching(api, "/v1/events?after=0&task=T-2&type=task.claimed") as stream:
        await claim_and_release_both()
        events = await stream.take(2)

    assert [(event["subject"], event["type"]) for event in events] == [("T-2", "task.claimed")] * 2


async def test_a_tasks_notes_include_those_of_its_transitions(api, loom):
    await create_many(loom, 2)
    await loom.note("T-1", "Looking")

    async with watching(api, "/v1/tasks/T-1/notes/stream") as stream:
        await loom.note("T-2", "Elsewhere")
        await loom.claim("T-1", start=True)
        await loom.fail("T-1", reason="No luck")
        events = await stream.take(2)

    notes = [(event["data"]["note_kind"], event["data"]["text"]) for event in events]
    assert notes == [("note", "Looking"), ("failure", "No luck")]


async def test_revoking_a_key_ends_its_stream_and_no_other(api, ada, loom):
    key = (await ada.get("/v1/connection")).json()["key"]

    async with watching(ada) as revoked, watching(api, "/v1/events?type=task.created") as other:
        await loom.revoke_key(key)
        await loom.create("Not for Ada")

        assert await revoked.rest() == []
        assert (await other.take(1))[0]["subject"] == "T-1"


async def test_a_credential_that_lapses_without_an_event_ends_its_stream(strict, strict_team):
    team, api = strict_team

    async with watching(api) as stream, postgres_connection(strict.database_url) as database:
        lapse = "UPDATE keys SET revoked_at = now() WHERE workspace = $1"
        await database.execute(lapse, team.workspace)

        assert await stream.rest() == []


async def test_a_quiet_stream_is_kept_alive(strict_team):
    async with watching(strict_team[1]) as stream:
        lines = [await anext(stream.lines) for _ in range(6)]

    assert [line[:1] for line in lines] == [":", ""] * 3


async def test_a_keys_streams_are_bounded_and_a_closed_one_makes_room(strict_team):
    _, api = strict_team

    async with contextlib.AsyncExitStack() as streams:
        for _ in range(STREAMS_PER_KEY):
            await streams.enter_async_context(watching(api))
        refused = await api.get("/v1/events")
    await eventually(lambda: open_streams_are(api, 0))

    assert refusal(refused) == (429, "LIMIT_EXCEEDED")
    assert refused.headers["retry-after"] == "1"
    async with watching(api):
        assert await open_streams_are(api, 1)


async def test_a_stalled_viewer_is_cut_off_slows_nobody_and_can_resume(strict_team):
    team, api = strict_team
    await team.admin.create("Chatty")
    notes = 4 * WINDOW_BYTES // limits.TEXT_BYTES
    expected = list(range(2, notes + 2))

    async with watching(api) as stalled, watching(api, "/v1/events?type=task.claimed") as other:
        for _ in range(notes):
            await team.admin.note("T-1", "x" * limits.TEXT_BYTES)
        await team.admin.claim("T-1")
        assert len(await other.take(1)) == 1
        await eventually(lambda: open_streams_are(api, 1))

        seen = []
        with contextlib.suppress(httpx.RemoteProtocolError):
            while True:
                seen += await stalled.take(1)
        async with watching(api, headers={"Last-Event-ID": seen[-1]["id"]}) as resumed:
            seen += await resumed.take(notes - len(seen))

    assert seqs(seen) == expected


async def test_stopping_the_gateway_ends_streams_cleanly_and_they_resume(strict, strict_team):
    team, api = strict_team

    async with watching(api) as stream:
        await team.admin.create("Seen")
        [last] = await stream.take(1)
        await strict.stop("gateway")
        assert await stream.rest() == []
    await team.admin.create("Missed")
    await strict.start("gateway")

    async with watching(api, headers={"Last-Event-ID": last["id"]}) as stream:
        assert seqs(await stream.take(1)) == [2]


async def test_stopping_the_gateway_answers_a_wait(strict, strict_team):
    team, api = strict_team
    await team.admin.create("Never done")

    async with await nats.connect(strict.services_nats_url) as services:
        queries = await services.subscribe(Sender(team.workspace, "*", "*").queries)
        await confirmed(services)
        waiting = asyncio.create_task(api.get("/v1/tasks/T-1/wait"))
        await queries.next_msg(PATIENCE_SECONDS)
    await strict.stop("gateway")
    await strict.start("gateway")

    assert refusal(await waiting) == (503, "UNAVAILABLE")


async def test_stopping_the_gateway_answers_a_request_that_is_held_up(strict, strict_team):
    _, api = strict_team
    held_up = "SELECT count(*) FROM pg_locks WHERE relation = 'tasks'::regclass AND NOT granted"

    async with postgres_connection(strict.database_url) as database, database.transaction():
        await database.execute("LOCK TABLE tasks")
        creating = asyncio.create_task(api.post("/v1/tasks", json={"title": "Held up"}))
        await eventually(lambda: database.fetchval(held_up))
        await strict.stop("gateway")
    await strict.start("gateway")

    assert refusal(await creating) == (503, "UNAVAILABLE")


async def test_a_stream_outlives_a_restart_of_nats(strict, strict_team):
    _, api = strict_team

    async with watching(api) as stream:
        await strict.restart_nats()
        await api.post("/v1/tasks", json={"title": "After the outage"})

        assert seqs(await stream.take(1)) == [1]
