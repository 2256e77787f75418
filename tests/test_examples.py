"""The examples run as their docstrings say."""

import asyncio
import contextlib
import sys
from collections.abc import AsyncIterator
from pathlib import Path

import nats

from taskloom import Client
from tests.support import StackFactory, Team
from tests.support.plain import confirmed
from tests.support.waiting import PATIENCE_SECONDS

EXAMPLES = Path(__file__).parents[1] / "examples"


@contextlib.asynccontextmanager
async def example(
    name: str, env: dict[str, str], *arguments: str
) -> AsyncIterator[asyncio.subprocess.Process]:
    process = await asyncio.create_subprocess_exec(
        sys.executable, EXAMPLES / name, *arguments, env=env, stdout=asyncio.subprocess.PIPE
    )
    try:
        yield process
    finally:
        with contextlib.suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def next_line(process: asyncio.subprocess.Process) -> str:
    assert process.stdout
    return (await process.stdout.readline()).decode().rstrip()


async def environment_for(team: Team, role: str) -> dict[str, str]:
    token = await team.token_for("example", role)
    return team.env | {"NATS_URL": team.nats_url, "TASKLOOM_TOKEN": token}


async def test_the_worker_finishes_tasks_in_dependency_order(team: Team, loom: Client) -> None:
    await loom.create("Design the schema", task="schema")
    await loom.create("Write the API", task="api", depends_on=["schema"], priority="critical")

    async with example("worker.py", await environment_for(team, "worker")) as worker:
        assert await next_line(worker) == "Completed schema: Design the schema"
        assert await next_line(worker) == "Completed api: Write the API"
        assert await worker.wait() == 0

    assert (await loom.list(status="completed")).total == 2


async def test_the_publisher_creates_a_task_and_follows_it_until_it_closes(
    team: Team, loom: Client
) -> None:
    async with example("publisher.py", await environment_for(team, "worker"), "Fix") as publisher:
        created = await next_line(publisher)
        [task] = (await loom.list()).tasks
        await loom.cancel(task.id)

        assert created == f"task.created {task.id}"
        assert await next_line(publisher) == f"task.cancelled {task.id}"
        assert await publisher.wait() == 0


async def test_the_publisher_resends_a_command_that_was_lost(own_stack: StackFactory) -> None:
    stack = await own_stack("auth")
    env = stack.env | {"NATS_URL": stack.nats_url, "TASKLOOM_TOKEN": stack.token}
    async with await nats.connect(stack.services_nats_url) as services:
        commands = await services.subscribe("taskloom.commands.>", max_msgs=1)
        await confirmed(services)
        async with example("publisher.py", env, "Fix") as publisher:
            # No writer has run yet, so there is no stream to keep this one.
            await commands.next_msg(PATIENCE_SECONDS)
            await stack.start("writer")

            assert (await next_line(publisher)).startswith("task.created")


async def test_the_subscriber_announces_completed_tasks(team: Team, loom: Client) -> None:
    async with example("subscriber.py", await environment_for(team, "viewer")) as subscriber:
        assert await next_line(subscriber) == f"Listening to {team.workspace}"

        await loom.create("Fix login", task="login")
        await loom.claim("login", start=True)
        await loom.complete("login")

        assert await next_line(subscriber) == "admin completed login"
