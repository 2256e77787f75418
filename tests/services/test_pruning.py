"""What is kept only for a time. Receipts have their test in `test_receipts.py`."""

import nats
import pytest

from taskloom import limits
from taskloom_services.foundation import streams
from tests.support import eventually
from tests.support.steps import add

#: The entry's number is its age in days.
ADD_ENTRIES = """
    INSERT INTO transcripts
    SELECT $1, 'job', 'session', days, json_build_object(
        'session', 'session', 'number', days, 'time', now(), 'kind', 'output', 'text', 'Said'
    ), now() - make_interval(days => days)
    FROM generate_series(1, 1500) AS days
"""


@pytest.mark.parametrize(("settings", "kept"), [({}, 89), ({"transcript_days": 7}, 6)])
async def test_transcripts_are_pruned_by_age_and_the_log_is_not(
    rig, rig_team, rig_database, settings, kept
):
    async def numbers():
        page = await loom.list_transcript("job", session="session", limit=limits.PAGE_ITEMS)
        return [entry.number for entry in page.entries]

    async def pruned():
        assert await numbers() == list(range(1, kept + 1))
        return True

    loom = rig_team.admin
    await add(loom, "job")
    await rig.kill("writer")
    await rig_database.execute(ADD_ENTRIES, loom.workspace)
    assert len(await numbers()) == limits.PAGE_ITEMS

    await rig.start_process("pruner", "writer", **settings)

    await eventually(pruned)
    assert [event.type for event in (await loom.list_events()).events] == ["task.created"]


async def test_a_finished_command_leaves_its_stream_and_every_stream_has_an_age_limit(
    rig, rig_team
):
    async def no_command_is_left():
        return not (await jetstream.stream_info(streams.COMMANDS)).state.messages

    await add(rig_team.admin, "job")

    async with await nats.connect(rig.services_nats_url) as connection:
        jetstream = connection.jetstream()
        await eventually(no_command_is_left)
        declared = await jetstream.streams_info()
    assert {each.config.name: each.config.max_age / 86_400 for each in declared} == {
        streams.COMMANDS: 1,
        streams.EVENTS: 7,
        streams.DEAD_LETTERS: 30,
    }
