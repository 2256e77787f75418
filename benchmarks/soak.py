"""A steady, mixed load, with each process's memory every minute.

Every second a visitor comes with a new key and a new connection, subscribes, works through a small
plan and leaves. Every half minute the visitors move to a new workspace. The first workspace is busy
throughout.
"""

import asyncio
import contextlib

import httpx

from benchmarks.cpu import CpuMeter
from benchmarks.memory import mebibytes
from benchmarks.servers import Home, taskloom_up
from benchmarks.waiting import on_schedule
from taskloom import Client, TaskNotFound
from taskloom_services.foundation.concurrency import jobs

MINUTES = 20
VISITS_A_WORKSPACE = 30
STEADY_TASKS_A_SECOND = 4
DESCRIPTION = "A description of some length. " * 150

# Made once, because each client would otherwise load every certificate anew.
_TLS = httpx.create_ssl_context()


async def steady(loom: Client, seconds: int) -> None:
    async for number in on_schedule(range(seconds * STEADY_TASKS_A_SECOND), STEADY_TASKS_A_SECOND):
        task = await loom.create(f"Steady {number}", description=DESCRIPTION, tags=["steady"])
        await loom.claim(task.id, start=True)
        await loom.complete(task.id, "Done.")


async def visitors(home: Home, first: Client, seconds: int) -> None:
    async with contextlib.AsyncExitStack() as workspace:
        async for number in on_schedule(range(seconds), a_second=1):
            if number % VISITS_A_WORKSPACE == 0:
                await workspace.aclose()
                token = (await first.create_workspace(f"visited-{number}")).token
                admin = await workspace.enter_async_context(_connect(home, token))
            key = await admin.create_key(f"visitor-{number}")
            await visit(home, admin, key.token)
            await admin.revoke_key(key.key)


async def visit(home: Home, admin: Client, token: str) -> None:
    async with (
        _connect(home, token) as loom,
        contextlib.aclosing(loom.events(admin.seq, types=["task.completed"])) as completions,
        httpx.AsyncClient(
            base_url=home.connection["url"],
            headers={"Authorization": f"Bearer {token}"},
            verify=_TLS,
            trust_env=False,
        ) as http,
        http.stream("GET", "/v1/events", headers={"Accept": "text/event-stream"}) as stream,
    ):
        stream.raise_for_status()
        claim = asyncio.create_task(loom.claim_next(wait_seconds=30, lease_seconds=60, start=True))
        steps = [{"title": "First"}, {"title": "Second", "depends_on_indices": [0]}]
        await admin.create_project("Visit", steps)
        [first] = await claim
        await loom.note(first.id, "Under way.")
        await loom.complete(first.id)
        [second] = await loom.claim_next(start=True)
        (await http.post(f"/v1/tasks/{second.id}/complete", json={})).raise_for_status()
        await anext(completions)
        await loom.list(search="first")
        await loom.board()
        with contextlib.suppress(TaskNotFound):
            await loom.claim(f"missing-{first.id}")


def _connect(home: Home, token: str) -> contextlib.AbstractAsyncContextManager[Client]:
    return Client.connect(home.connection["nats_url"], token)


async def report(home: Home, minutes: int) -> None:
    pids = home.pids
    print("minute" + "".join(f"{name:>10}" for name in pids) + "       CPU  (MiB, PSS)")
    meter = CpuMeter(pids)
    async for minute in on_schedule(range(minutes + 1), a_second=1 / 60):
        used, meter = sum(meter.read().values()), CpuMeter(pids)
        sizes = "".join(f"{mebibytes(pid):10.1f}" for pid in pids.values())
        print(f"{minute:6}{sizes}{used / 60:10.0%}", flush=True)


async def soak(minutes: int = MINUTES) -> None:
    async with (
        taskloom_up() as home,
        _connect(home, home.connection["token"]) as first,
        jobs() as group,
    ):
        group.create_task(steady(first, 60 * minutes))
        group.create_task(visitors(home, first, 60 * minutes))
        group.create_task(report(home, minutes))
