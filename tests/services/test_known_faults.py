"""Faults that users of similar tools report. See also test_outages and test_views_agree."""

import asyncio
from collections import Counter

import pytest

from taskloom import ClaimLost, InvalidTransition, Task, TaskAlreadyClaimed, TaskBlocked
from tests.support.steps import add, clock_passes, current_board, finish, history, listed


async def test_one_of_fifty_racers_wins_even_when_some_share_a_name(team, loom):
    clients = [await team.join(name) for name in ("ada", "ada", "ada", "lin", "max")]
    await add(loom, "prize")

    claims = (client.claim("prize") for _ in range(10) for client in clients)
    results = await asyncio.gather(*claims, return_exceptions=True)

    assert Counter(map(type, results)) == {Task: 1, TaskAlreadyClaimed: 49}
    assert await history(loom, "prize") == ["created", "claimed"]


async def test_racers_for_the_next_task_each_get_another(team, loom):
    clients = [await team.join(name) for name in ("ada", "ada", "lin")]
    await asyncio.gather(*(loom.create("Work") for _ in range(20)))

    won = await asyncio.gather(*(client.claim_next() for _ in range(10) for client in clients))

    assert sorted(task.id for tasks in won for task in tasks) == sorted(await listed(loom))


async def test_every_acknowledged_note_and_edit_is_there_afterwards(team, loom):
    editors = [await team.join(f"editor-{n}", "manager") for n in range(3)]
    edits = [{"title": "New"}, {"priority": "high"}, {"tags": ["db"]}]
    notes = {f"{n} of {at}": editor for at, editor in enumerate(editors) for n in range(20)}
    await add(loom, "shared")

    await asyncio.gather(
        *(editor.note("shared", text) for text, editor in notes.items()),
        *(editor.update("shared", **edit) for editor, edit in zip(editors, edits, strict=True)),
    )

    task = await loom.get("shared")
    assert (task.title, task.priority, task.tags, task.version) == ("New", "high", ["db"], 4)
    assert sorted(note.text for note in (await loom.list_notes("shared")).notes) == sorted(notes)


async def test_a_former_holder_cannot_finish_the_next_attempt_of_its_namesake(team, loom):
    former, current = await team.join("ada"), await team.join("ada")
    await add(loom, "job")
    await former.claim("job", start=True)
    await loom.release("job")
    await current.claim("job", start=True)

    with pytest.raises(ClaimLost):
        await former.complete("job", "Stale")

    assert (await current.complete("job", "Fresh")).summary == "Fresh"


async def test_a_blocked_task_cannot_be_closed_as_done(loom):
    await add(loom, "first")
    await add(loom, "second", depends_on=["first"])

    with pytest.raises(TaskBlocked):
        await loom.claim("second", start=True)
    for close in (loom.complete, loom.submit, loom.approve):
        with pytest.raises(InvalidTransition):
            await close("second")

    assert (await loom.get("second")).status == "blocked"


async def test_a_task_created_on_a_finished_dependency_is_pending(loom):
    await add(loom, "first")
    await finish(loom, "first")

    task = await loom.create("Second", depends_on=["first"])

    assert (task.status, task.blocked_by) == ("pending", [])
    assert await listed(loom, ready=True) == [task.id]


async def test_the_reply_and_the_board_name_the_tasks_that_a_cancellation_strands(loom):
    await add(loom, "base")
    await add(loom, "stranded", depends_on=["base"])
    await add(loom, "freed", depends_on=["base"], until="settled")

    cancelled = await loom.cancel("base")

    assert (cancelled.stuck_tasks, cancelled.unblocked_tasks) == (["stranded"], ["freed"])
    [cause] = (await current_board(loom)).attention
    assert (cause.task, cause.command) == ("stranded", "taskloom reactivate base")


async def test_a_live_worker_that_says_nothing_keeps_its_lease(loom):
    await add(loom, "long")

    async for job in loom.work(lease_seconds=2, until_done=True):
        await clock_passes(loom, 2.5)
        await job.complete()

    assert await history(loom, "long") == ["created", "claimed", "completed"]


async def test_a_fix_after_a_rejection_needs_a_fresh_review(team, loom):
    ada = await team.join("ada")
    await add(loom, "fix")
    await ada.claim("fix", start=True)
    await ada.submit("fix")
    await loom.reject("fix", "The tests fail")

    assert (await ada.complete("fix")).status == "in_review"
    assert (await loom.approve("fix")).status == "completed"
