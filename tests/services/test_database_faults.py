"""The writer when Postgres refuses a commit."""

import asyncio

import pytest

from taskloom import Internal, Task, VersionConflict
from taskloom_services.writer.commit import MANY_ROWS
from tests.support.steps import add, ids, listed, waiting_claim
from tests.support.wire import outcome, outcomes, request

CHANGE_BEHIND_THE_WRITER = """
    UPDATE tasks SET
        version = 2,
        document = convert_to(
            (as_json(document)::jsonb || '{"version": 2, "title": "Changed behind"}')::text, 'UTF8'
        )
    WHERE workspace = $1 AND id = 'job'
"""


@pytest.fixture
async def poison(rig_database):
    """Fields that pass every check of ours, and that Postgres refuses."""
    await rig_database.execute("ALTER TABLE tasks ADD CONSTRAINT picky CHECK (tags <> '{poison}')")
    yield {"title": "Poison", "tags": ["poison"]}
    await rig_database.execute("ALTER TABLE tasks DROP CONSTRAINT picky")


async def test_a_command_that_postgres_refuses_hurts_nobody(rig_team, rig_wire, poison):
    loom = rig_team.admin

    replies = await rig_wire.send(
        [
            request("task.create", title="Before"),
            request("task.create", **poison),
            request("task.create", title="After", depends_on=["T-1"]),
        ]
    )

    assert outcomes(replies) == ["ok", "INTERNAL", "ok"]
    assert await listed(loom) == ["T-1", "T-2"]
    assert [event.seq for event in (await loom.list_events()).events] == [1, 2]


async def test_a_commit_that_goes_in_slices_is_refused_whole(rig_team, poison):
    loom = rig_team.admin

    with pytest.raises(Internal):
        await loom.create_project("Large", [{"title": "Good"}] * MANY_ROWS + [poison])

    assert await listed(loom) == []
    assert (await loom.create("Next")).id == "T-1"


async def test_a_waiting_claim_gets_the_good_task_of_a_refused_batch(rig_team, rig_wire, poison):
    claim = await waiting_claim(rig_team.admin, lease_seconds=60)

    await rig_wire.send([request("task.create", **poison), request("task.create", title="Good")])

    assert [task.title for task in await claim] == ["Good"]


async def test_a_command_that_postgres_refused_can_be_sent_again(rig_wire, poison):
    create = request("task.create", **poison)

    assert outcome(await rig_wire.send(create)) == "INTERNAL"
    assert outcome(await rig_wire.send(create | {"tags": []})) == "ok"


async def test_a_row_that_changed_behind_the_writer_is_not_overwritten(rig_team, rig_database):
    loom = rig_team.admin
    await add(loom, "job")
    await rig_database.execute(CHANGE_BEHIND_THE_WRITER, loom.workspace)

    task = await loom.update("job", priority="high")

    assert (task.title, task.priority, task.version) == ("Changed behind", "high", 3)


async def test_a_guard_is_checked_against_a_row_that_changed_behind(rig_team, rig_database):
    loom = rig_team.admin
    await add(loom, "job")
    await rig_database.execute(CHANGE_BEHIND_THE_WRITER, loom.workspace)

    with pytest.raises(VersionConflict):
        await loom.claim("job", expected_version=1)

    assert ids(await loom.claim_next()) == ["job"]


async def test_what_was_decided_on_top_of_a_refused_commit_takes_effect_once(rig_team, poison):
    loom = rig_team.admin
    names = [f"job-{number}" for number in range(600)]
    fields = [poison if number % 200 == 50 else {"title": "Good"} for number in range(len(names))]

    results = await asyncio.gather(
        *(loom.create(task=name, **each) for name, each in zip(names, fields, strict=True)),
        return_exceptions=True,
    )

    assert [type(each) for each in results] == [Internal if f is poison else Task for f in fields]
    events = (await loom.list_events()).events
    assert [event.seq for event in events] == list(range(1, 598))
    assert {event.subject for event in events} == {e.id for e in results if isinstance(e, Task)}
