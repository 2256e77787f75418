"""`note.list`, `event.list` and `task.wait`."""

import asyncio

from taskloom import limits
from tests.support.steps import add, fail, finish, round_trip


async def test_every_reason_summary_and_feedback_is_a_note(team, loom):
    ada = await team.join("ada")
    await add(loom, "job")
    await loom.block("job", "Which database?")
    await loom.note("job", "Postgres")
    await loom.unblock("job")
    await fail(ada, "job", "No disk")
    await loom.retry("job")
    await ada.claim("job", start=True)
    await ada.submit("job", "Done")
    await loom.reject("job", "Add tests")

    notes = (await loom.list_notes("job")).notes

    assert [(note.kind, note.actor, note.attempt, note.text) for note in notes] == [
        ("hold", "admin", 0, "Which database?"),
        ("note", "admin", 0, "Postgres"),
        ("failure", "ada", 1, "No disk"),
        ("summary", "ada", 2, "Done"),
        ("feedback", "admin", 2, "Add tests"),
    ]


async def test_notes_come_in_pages(loom):
    await add(loom, "job")
    for text in "abc":
        await loom.note("job", text)

    first = await loom.list_notes("job", limit=2)
    second = await loom.list_notes("job", limit=1, after=first.notes[-1].seq)

    assert ([note.text for note in first.notes], first.more) == (["a", "b"], True)
    assert ([note.text for note in second.notes], second.more) == (["c"], False)


async def test_pages_of_large_notes_and_events_end_at_their_size(loom):
    count = limits.PAGE_BYTES // limits.TEXT_BYTES + 1
    await add(loom, "job")
    await asyncio.gather(*(loom.note("job", "x" * limits.TEXT_BYTES) for _ in range(count)))

    notes, events = await loom.list_notes("job"), await loom.list_events()
    rest = await loom.list_events(after=events.after)

    assert (0 < len(notes.notes) < count, notes.more) == (True, True)
    assert events.after < events.head
    assert [event.seq for event in events.events + rest.events] == list(range(1, count + 2))


async def test_an_event_is_a_cloud_event(loom):
    await add(loom, "job")
    task = await loom.claim("job", start=True)

    [event] = (await loom.list_events(after=1)).events

    assert (event.specversion, event.id, event.source) == (
        "1.0",
        "2",
        f"/taskloom/{loom.workspace}",
    )
    assert (event.type, event.subject, event.time) == ("task.claimed", "job", task.claimed_at)
    facts = {"seq": 2, "version": 2, "status": "in_progress", "actor": "admin"}
    assert facts.items() <= event.data.items()


async def test_events_are_filtered_and_paged_within_one_commit(loom):
    await asyncio.gather(add(loom, "a"), add(loom, "b"), add(loom, "c"))
    await asyncio.gather(finish(loom, "a"), finish(loom, "b"))

    async def seqs(**filters):
        page = await loom.list_events(**filters)
        return [event.seq for event in page.events], page.after

    assert await seqs(after=1, limit=1) == ([2], 2)
    assert await seqs(task="b") == ([2, 5, 7], 7)
    assert await seqs(task="c") == ([3], 7)
    assert await seqs(event_type=["task.claimed", "task.failed"]) == ([4, 5], 7)
    assert await seqs(task="a", event_type="task.completed") == ([6], 7)
    assert await seqs(after=99) == ([], 99)


async def test_a_wait_ends_when_the_task_closes_and_delays_no_other_query(loom):
    await add(loom, "job")
    waiting = asyncio.create_task(loom.wait("job", wait_seconds=60))
    await round_trip(loom)
    await loom.claim("job", start=True)
    assert (await loom.get("job")).status == "in_progress"
    assert not waiting.done()

    await loom.fail("job", "No disk")

    assert (await waiting).status == "failed"


async def test_a_wait_that_runs_out_gives_the_task_as_it_is(loom):
    await add(loom, "job")

    result = await loom.query("task.wait", task="job", status="done", wait_seconds=0.05)

    assert (result["task"]["status"], result["timed_out"]) == ("pending", True)
