"""`task.list`: filters, search and pages."""

import pytest

from taskloom import InvalidCommand, limits
from tests.support.steps import add, fail, finish, ids, listed, logged, pages, plan


@pytest.fixture(scope="module")
async def sample(stack):
    async with stack.team() as team:
        loom, ada = team.admin, await team.join("ada")
        await plan(loom, "outer", {"id": "low", "priority": "low", "kind": "code", "tags": ["a"]})
        await plan(loom, "inner", {"id": "high", "priority": "high"}, parent="outer")
        await loom.create("Fix the Café login", task="done", tags=["a", "back-end"])
        await loom.create("数据库迁移", task="broken", description="O'Brien's user_id: 100%")
        await add(loom, "stuck", depends_on=["broken"])
        await add(loom, "later", scheduled_at="2999-01-01", kind="research")
        await add(loom, "slow", timeout_minutes=0.0001)
        await finish(ada, "done")
        await fail(loom, "broken")
        await ada.claim("slow")
        await logged(loom, "slow", "task.overdue")
        yield loom


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "outer low inner high done broken stuck later slow"),
        ({"status": "done"}, "done"),
        ({"status": ["claimed", "blocked", "claimed"]}, "stuck slow"),
        ({"ready": True}, "high low"),
        ({"ready": False, "status": "todo"}, "outer inner later"),
        ({"ready": True, "status": "failed"}, ""),
        ({"stuck": True}, "stuck"),
        ({"stuck": False, "status": "blocked"}, ""),
        ({"overdue": True}, "slow"),
        ({"overdue": False, "assignee": "ada"}, "done"),
        ({"priority": ["low", "high"]}, "low high"),
        ({"kind": ["code", "research"]}, "low later"),
        ({"kind": "project"}, "outer inner"),
        ({"assignee": "ada"}, "done slow"),
        ({"unassigned": True, "status": ["claimed", "blocked"]}, "stuck"),
        ({"unassigned": False}, "done broken slow"),
        ({"exclude_projects": ["inner"], "status": "pending"}, "outer low later"),
        ({"exclude_projects": ["outer", "inner"], "tags": ["a"]}, "done"),
        ({"exclude_projects": ["inner"], "ready": True}, "low"),
        ({"completed_since": "2000-01-01"}, "done broken"),
        ({"completed_since": "2999-01-01"}, ""),
        ({"ready": True, "kind": "research"}, ""),
        ({"ready": True, "tags": ["a"]}, "low"),
        ({"project": "outer"}, "low inner high"),
        ({"project": "inner"}, "high"),
        ({"tags": ["a"]}, "low done"),
        ({"tags": ["back-end", "a"]}, "done"),
        ({"search": "LOG cafe"}, "done"),
        ({"search": "login nothing"}, ""),
        ({"search": "ogin"}, ""),
        ({"search": "back-end"}, "done"),
        ({"search": "brok"}, "broken"),
        ({"search": "迁移"}, "broken"),
        ({"search": "o'brien & !(user_id:*"}, "broken"),
        ({"search": "l", "status": ["pending", "failed"]}, "low later"),
        ({"search": "l", "newest_first": True}, "later done low"),
        ({"search": "l", "ready": True}, "low"),
        ({"search": "%"}, ""),
        ({"search": " ", "tags": ["a"]}, "low done"),
    ],
    ids=str,
)
async def test_a_filter_gives_the_same_tasks_in_one_page_or_many(sample, filters, expected):
    page = await sample.list(**filters)
    singles = await pages(sample, limit=1, **filters)

    assert (ids(page.tasks), page.total) == (expected.split(), len(expected.split()))
    assert [task for each in singles for task in each.tasks] == page.tasks
    assert {each.total for each in singles} == {page.total}


async def test_totals_follow_an_edit(loom):
    await add(loom, "edited", "same", tags=["old", "kept"])

    await loom.update("edited", tags=["kept", "new"], priority="high", kind="code")

    filters = ({"tags": "old"}, {"tags": "kept"}, {"tags": "new"}, {"priority": "medium"}, {})
    assert [(await loom.list(**each)).total for each in filters] == [1, 2, 1, 1, 2]


async def test_the_total_since_a_time_leaves_out_the_earlier_part_of_its_hour(loom):
    times = {"before": "09:59", "early": "10:10", "late": "10:50", "after": "11:00"}
    tasks = [
        {"id": name, "title": name, "status": "completed", "completed_at": f"2020-01-01T{at}:00Z"}
        for name, at in times.items()
    ]
    await loom.command("task.import", tasks=tasks)

    page = await loom.list(completed_since="2020-01-01T16:00:00+05:30")

    assert (ids(page.tasks), page.total) == (["late", "after"], 2)


async def test_a_cursor_that_no_list_gave_is_refused(loom):
    with pytest.raises(InvalidCommand, match="cursor"):
        await loom.list(cursor="2-absent")


async def test_search_follows_an_edit(loom):
    await loom.create("Paint the shed", task="job")

    await loom.update("job", title="Mend the fence")

    assert await listed(loom, search="shed") == []
    assert await listed(loom, search="fence") == ["job"]


async def test_the_longest_description_can_be_searched_to_its_end(loom):
    words = " ".join(f"w{n:05}" for n in range(limits.TEXT_BYTES // 7 - 1))
    await add(loom, "job", description=f"{words} omega")

    assert await listed(loom, search="omega") == ["job"]


async def test_paging_skips_and_repeats_nothing_while_tasks_change(loom):
    await add(loom, "a", "b", "c", "d")
    first = await loom.list(limit=2)

    await finish(loom, "a")
    await finish(loom, "c")
    await add(loom, "e")

    assert ids((await loom.list(cursor=first.cursor)).tasks) == ["c", "d", "e"]


async def test_a_page_of_large_tasks_ends_at_its_size(loom):
    names = [f"t{n}" for n in range(limits.PAGE_BYTES // limits.TEXT_BYTES + 1)]
    await add(loom, *names, description="x" * limits.TEXT_BYTES)

    first, second = await pages(loom)

    assert ids(first.tasks + second.tasks) == names
