"""Readiness, and what SIGTERM does."""

import asyncio
import contextlib
import os
import signal

from taskloom import subjects
from taskloom_services.local.ports import free_port
from tests.dispatch.site import Site
from tests.observability.watching import get, logged, until_states
from tests.services.test_outages import database_away
from tests.support import eventually
from tests.support.calling import caller
from tests.support.plain import next_json
from tests.support.processes import paused
from tests.support.wire import request

HELD_UP = "SELECT count(*) FROM pg_locks WHERE relation = 'tasks'::regclass AND NOT granted"
READY = dict.fromkeys(["auth", "reader", "gateway"], "ready")


@contextlib.asynccontextmanager
async def tasks_locked(database):
    async with database.transaction():
        await database.execute("LOCK TABLE tasks")
        yield


async def terminate(stack, name, port, *services):
    """Returns once the process says that it is stopping."""
    os.kill(stack.pid(name), signal.SIGTERM)
    await until_states(port, 503, **dict.fromkeys(services, "stopping"))


async def test_a_writer_answers_and_publishes_its_batch_and_a_ready_standby_takes_over(
    stack, wire, database, collector
):
    await stack.kill("writer")
    port = free_port()
    stack.env["OTEL_BSP_SCHEDULE_DELAY"] = "3600000"  # So that only the stop sends its spans.
    await stack.start_process("leaving", "writer", monitor_port=port)
    stack.env |= collector.variables
    await stack.start("writer")
    await until_states(stack.monitors["writer"], 200, writer="ready")
    events = await wire.subscribe(subjects.events(wire.workspace))

    async with tasks_locked(database):
        await wire.nats.publish(
            wire.subject("commands"),
            b'{"id": "1", "type": "task.create", "title": "In hand"}',
            headers={"traceparent": f"00-{'5' * 32}-{'6' * 16}-01"},
        )
        await eventually(lambda: database.fetchval(HELD_UP))
        os.kill(stack.pid("writer"), signal.SIGSTOP)
        await terminate(stack, "leaving", port, "writer")
        await wire.post(request("task.create", title="For the standby"))
    ending = await stack.children["leaving"].wait()

    assert ending.endswith("status 0")
    assert (await wire.receive())["result"]["task"]["title"] == "In hand"
    assert (await next_json(events))[0]["data"]["title"] == "In hand"
    assert "5" * 32 in {span.trace for span in collector.spans}
    assert {line["level"] for line in logged(stack, "leaving")} == {"info"}
    os.kill(stack.pid("writer"), signal.SIGCONT)
    assert (await wire.receive())["result"]["task"]["title"] == "For the standby"


async def test_the_gateway_and_the_reader_answer_what_they_have_in_hand(
    stack, team, wire, database
):
    async def held_up():
        return await database.fetchval(HELD_UP) >= 2

    await team.admin.create("Never done")
    async with caller(stack, team.token) as api:
        await wire.post(request("task.wait", task="T-1", wait_seconds=300), "queries")
        async with tasks_locked(database):
            creating = asyncio.create_task(api.post("/v1/tasks", json={"title": "In hand"}))
            await wire.post(request("task.get", id="get", task="T-1"), "queries")
            await eventually(held_up)
            await terminate(stack, "front", stack.monitors["front"], *READY)

        assert (await creating).status_code == 201
    assert (await wire.receive())["id"] == "get"
    assert (await stack.children["front"].wait()).endswith("status 0")
    assert "work in hand" not in stack.log("front")


async def test_a_reader_works_on_through_its_delay_and_gives_up_on_what_is_stuck(
    stack, wire, database
):
    port = free_port()
    await stack.kill("front")
    await stack.start_process(
        "slow", "reader", monitor_port=port, shutdown_delay_seconds=2, shutdown_seconds=6
    )

    async with tasks_locked(database):
        await wire.post(request("task.get", task="T-1"), "queries")
        await eventually(lambda: database.fetchval(HELD_UP))
        await terminate(stack, "slow", port, "reader")
        assert (await wire.ask("queries", "workspace.get"))["ok"]
        assert (await stack.children["slow"].wait()).endswith("status 0")

    assert "stops with work in hand" in stack.log("slow")


async def test_a_process_that_cannot_stop_in_time_exits_all_the_same(stack):
    await stack.start_process("hasty", "clock", monitor_port=0, shutdown_seconds=0.001)

    os.kill(stack.pid("hasty"), signal.SIGTERM)

    assert (await stack.children["hasty"].wait()).endswith("status 1")
    assert logged(stack, "hasty")[-1]["event"] == "did not stop in time"


async def test_a_process_stays_alive_and_names_the_server_that_it_cannot_use(
    servers, stack, team, tmp_path
):
    front, dispatcher = stack.monitors["front"], free_port()
    async with Site.open(team, tmp_path) as site:
        site.env["TASKLOOM_MONITOR_PORT"] = str(dispatcher)
        site.agent()
        await site.dispatch()
        await until_states(dispatcher, 200, dispatcher="ready")
        await until_states(front, 200, **READY)

        with paused(stack.pid("nats")):
            *_, own = await asyncio.gather(
                until_states(front, 503, **dict.fromkeys(READY, "cannot use NATS")),
                until_states(dispatcher, 503, dispatcher="cannot use the server"),
                get(stack.settings["port"], "/readyz"),
            )
            assert (own.status_code, (await get(front, "/healthz")).status_code) == (503, 200)
        await until_states(dispatcher, 200, dispatcher="ready")

    async with database_away(servers, stack):
        waiting = "starting, or waiting for a server"
        await until_states(stack.monitors["writer"], 503, writer=waiting)
        assert (await get(front, "/readyz")).status_code == 503
    await until_states(front, 200, **READY)
    await until_states(stack.monitors["writer"], 200, writer="ready")
