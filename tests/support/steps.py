"""Steps that many tests take."""

import asyncio

from taskloom import limits
from tests.support import eventually


async def add(client, *ids, **fields):
    """Create tasks whose titles are their ids."""
    for each in ids:
        await client.create(each, task=each, **fields)


async def plan(client, project, *tasks, **fields):
    """Create a project. Each task is an id, or fields that include one."""
    members = [{"id": each} if isinstance(each, str) else each for each in tasks]
    titled = [{"title": each["id"], **each} for each in members]
    return await client.create_project(project, titled, task=project, **fields)


async def finish(client, task, summary=None):
    await client.claim(task, start=True)
    return await client.complete(task, summary)


async def fail(client, task, reason="It broke"):
    await client.claim(task, start=True)
    return await client.fail(task, reason)


async def reaches(client, task, status):
    async def has_it():
        found = await client.wait(task, status, wait_seconds=1)
        assert found.status == status
        return found

    return await eventually(has_it)


def ids(tasks):
    return [task.id for task in tasks]


async def pages(client, **filters):
    found = [await client.list(**filters)]
    while found[-1].cursor:
        found.append(await client.list(**filters, cursor=found[-1].cursor))
    return found


async def all_tasks(client, **filters):
    found = await pages(client, limit=limits.PAGE_ITEMS, **filters)
    return [task for page in found for task in page.tasks]


async def listed(client, **filters):
    return ids(await all_tasks(client, **filters))


async def history(client, task):
    events = (await client.list_events(task=task)).events
    return [event.type.removeprefix("task.") for event in events]


async def logged(client, task, event_type):
    """Wait until the task has had such an event."""

    async def found():
        return (await client.list_events(task=task, event_type=event_type)).events

    return await eventually(found)


async def current_board(client):
    head = (await client.info()).seq

    async def caught_up():
        board = await client.board()
        return board if board.seq >= head else None

    return await eventually(caught_up)


async def round_trip(client):
    """Return once the writer has dealt with everything that this client was about to send."""
    await client.info()
    await client.claim_next(tags=["no task has this tag"])


async def waiting_claim(client, **options):
    """Start a claim, and return it once the writer has found nothing for it."""
    claim = asyncio.create_task(client.claim_next(wait_seconds=60, **options))
    await round_trip(client)
    assert not claim.done()
    return claim


async def clock_passes(client, seconds):
    """Return once the clock has dealt with every timer that is due within this time."""
    probe = await client.create("Probe", timeout_minutes=seconds / 60)
    await client.claim(probe.id)
    await logged(client, probe.id, "task.overdue")
    await client.cancel(probe.id)
