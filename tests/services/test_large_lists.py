"""In a large workspace, lists and claims find tasks in other ways, and must find the same ones."""

import random

import pytest

from taskloom import Priority, limits
from tests.support.steps import all_tasks, ids, plan

SIZE = limits.COUNTED_TASKS + 400
SHARES = {"common": 0.3, "frequent": 0.3, "rare": 0.002}


def new_task(chance, number):
    words = [word for word, share in SHARES.items() if chance.random() < share]
    return {
        "id": f"t{number}",
        "title": " ".join(["Job", *words]),
        "tags": words,
        "priority": chance.choice(list(Priority)),
        "kind": chance.choice(["code", "other"]),
        "project": chance.choice(["outer", "inner", None, None]),
    }


@pytest.fixture(scope="module")
async def large(stack):
    async with stack.team() as team:
        loom, chance = team.admin, random.Random(0)
        await plan(loom, "outer")
        await plan(loom, "inner", parent="outer")
        for first in range(0, SIZE, 900):
            await loom.create_many([new_task(chance, each) for each in range(first, first + 900)])
        await loom.complete_many(ids(await loom.claim_next(count=150, start=True)))
        await loom.claim_next(count=100)
        yield loom


@pytest.fixture(scope="module")
async def everything(large):
    return await all_tasks(large)


@pytest.mark.parametrize("newest_first", [False, True])
@pytest.mark.parametrize(
    ("filters", "words", "is_exact"),
    [
        ({"search": "comm"}, ["common"], False),
        ({"search": "common frequent"}, ["common", "frequent"], False),
        ({"search": "common", "status": ["pending", "claimed"]}, ["common"], False),
        ({"search": "common", "priority": ["low"]}, ["common"], False),
        ({"tags": ["common", "frequent"]}, ["common", "frequent"], False),
        ({"search": "common", "status": ["completed"]}, ["common"], True),
        ({"search": "common", "tags": ["rare"]}, ["common", "rare"], True),
        ({"search": "common rare"}, ["common", "rare"], True),
        ({"search": "rare"}, ["rare"], True),
        ({"search": "rare", "status": ["pending"]}, ["rare"], True),
        ({"tags": ["common"]}, ["common"], True),
    ],
    ids=str,
)
async def test_a_list_has_the_first_matches_and_says_whether_it_counted_all(
    large, everything, filters, words, is_exact, newest_first
):
    matches = [
        task.id
        for task in everything[:: -1 if newest_first else 1]
        if set(words) <= set(task.tags)
        and task.status in filters.get("status", [task.status])
        and task.priority in filters.get("priority", [task.priority])
    ]
    asked = {**filters, "newest_first": newest_first, "limit": 60}

    first = await large.list(**asked)
    second = await large.list(**asked, cursor=first.cursor) if first.cursor else None

    assert matches
    assert ids(first.tasks + (second.tasks if second else [])) == matches[:120]
    for page in filter(None, (first, second)):
        assert (page.total, page.total_is_exact) == (len(matches) if is_exact else 60, is_exact)


@pytest.mark.parametrize(
    "pool",
    [
        {},
        {"kind": "code"},
        {"kind": "other"},
        {"tags": ["common"]},
        {"tags": ["rare"]},
        {"tags": ["common", "frequent"], "kind": "code"},
        {"project": "outer"},
        {"project": "inner", "tags": ["common"], "kind": "code"},
    ],
    ids=str,
)
async def test_claim_next_takes_the_head_of_the_ready_list(large, everything, pool):
    ready = await large.list(ready=True, limit=7, **pool)

    claimed = await large.claim_next(count=7, **pool)
    for task in claimed:
        await large.release(task.id)

    assert ids(claimed) == ids(ready.tasks) != []
