"""`task.list`: filters, search and pages."""

import pytest

from taskloom import limits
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
