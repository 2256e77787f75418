"""The blocking twin. Each test runs its script on a thread, off the loop that tests share."""

import asyncio
import gc
from concurrent.futures import ThreadPoolExecutor

import pytest

from taskloom import BlockingClient, TaskNotFound, Unauthenticated
from tests.support import eventually
from tests.support.steps import add, listed, reaches


@pytest.fixture
def run(team):
    def connected(script):
        with BlockingClient.connect(team.nats_url, team.token) as client:
            return script(client)

    return lambda script: asyncio.to_thread(connected, script)


async def test_a_script_plans_works_and_follows_events(run):
    def script(loom):
        events = loom.events(types=["task.completed"])
        schema = loom.create("Schema")
        loom.create("API", depends_on=[schema.id])
        for job in loom.work(until_done=True):
            job.complete(summary=f"Did {job.task.title}")
        return [next(events).data["text"] for _ in range(2)]

    assert await run(script) == ["Did Schema", "Did API"]


async def test_a_refusal_leaves_the_block_as_it_was_raised(run):
    with pytest.raises(TaskNotFound):
        await run(lambda loom: loom.get("ghost"))


def test_a_failure_to_connect_is_a_refusal(stack):
    with pytest.raises(Unauthenticated), BlockingClient.connect(stack.nats_url, "nonsense"):
        pass


async def test_threads_share_one_client(run, loom):
    def script(shared):
        with ThreadPoolExecutor(4) as threads:
            return [task.id for task in threads.map(shared.create, "abcdefgh")]

    assert sorted(await run(script)) == await listed(loom)


async def test_a_lease_is_renewed_while_the_script_blocks(run, loom):
    def script(client):
        job = next(client.work(lease_seconds=2))
        client.wait("signal", wait_seconds=60)
        return job.lost, job.complete().attempt

    async def renewed():
        return (await loom.get("job")).lease_expires_at > claimed.lease_expires_at

    await add(loom, "job", "signal")
    blocked = asyncio.create_task(run(script))
    claimed = await reaches(loom, "job", "in_progress")

    await eventually(renewed)
    await loom.cancel("signal")

    assert await blocked == (False, 1)


async def test_a_job_that_a_script_drops_runs_out(run, loom):
    def script(client):
        jobs = client.work(lease_seconds=0.2)
        next(jobs)
        gc.collect()
        return client.wait("job", "pending", wait_seconds=20)

    await add(loom, "job")

    assert (await run(script)).status == "pending"


async def test_leaving_the_block_releases_a_job(run, loom):
    await add(loom, "job")

    job = await run(lambda client: next(client.work()))

    assert (await reaches(loom, job.id, "pending")).attempt == 1
