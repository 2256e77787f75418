"""The plural commands do what their single commands do, all or nothing."""

import pytest

from taskloom import limits
from tests.rules.world import World

TASKS = [
    {"id": "api", "title": "API", "kind": "project"},
    {"id": "schema", "title": "Schema", "project": "api", "tags": ["db"]},
    {"id": "login", "title": "Login", "project": "api", "review_required": True},
    {"id": "docs", "title": "Docs", "depends_on": ["schema"], "assign_to": "lin"},
    {"id": "site", "title": "Site", "kind": "project", "depends_on": ["schema"]},
    {"id": "page", "title": "Page", "project": "site"},
]
REPORTS = [{"task": "schema", "summary": "Three tables"}, {"task": "login", "attempt": 1}]


def claimed(world, count):
    world.send("create_many", tasks=[{"title": "A task"}] * count)
    return [{"task": task} for task in world.claim_next(count=count, start=True)]


def test_they_leave_the_same_tasks_events_and_notes_as_single_commands():
    plural, single = World(), World()
    plural.send("create_many", tasks=TASKS)
    for fields in map(dict, TASKS):
        single.send("create", fields.pop("id"), **fields)
    for world in (plural, single):
        world.claim_next(count=2, start=True)
        world.evict()

    result = plural.send("complete_many", by="ada", tasks=REPORTS)
    for report in REPORTS:
        single.send("complete", by="ada", **report)

    assert result == {"submitted_tasks": ["login"], "unblocked_tasks": ["docs", "site", "page"]}
    assert plural.tasks == single.tasks
    assert (plural.events, plural.notes) == (single.events, single.notes)


def test_the_counter_skips_an_id_that_a_later_task_of_the_command_chose(world):
    result = world.send("create_many", tasks=[{"title": "A"}, {"title": "B", "id": "T-1"}])

    assert result == {"created_tasks": ["T-2", "T-1"]}


@pytest.mark.parametrize(
    ("second", "code"),
    [
        ({"id": "first"}, "TASK_EXISTS"),
        ({"depends_on": ["third"]}, "TASK_NOT_FOUND"),
        ({"id": "own", "kind": "project", "project": "own"}, "DEPENDENCY_CYCLE"),
        ({"assign_to": "lin"}, "FORBIDDEN"),
    ],
)
def test_one_bad_task_refuses_all_and_is_named(world, second, code):
    tasks = [{"title": "A task"} | each for each in ({"id": "first"}, second, {"id": "third"})]

    refusal = world.refusal("create_many", by="ada", tasks=tasks)

    assert (refusal.code, refusal.details["index"]) == (code, 1)
    assert refusal.message.startswith("In tasks[1]")


def test_a_cycle_through_a_project_is_refused(world):
    tasks = [
        {"id": "project", "title": "A project", "kind": "project"},
        {"id": "after", "title": "After it", "depends_on": ["project"]},
        {"title": "In it", "project": "project", "depends_on": ["after"]},
    ]

    assert world.refusal("create_many", tasks=tasks).code == "DEPENDENCY_CYCLE"


@pytest.mark.parametrize(
    ("last", "code"),
    [
        ({"task": "T-2", "attempt": 7}, "CLAIM_LOST"),
        ({"task": "T-1"}, "INVALID_TRANSITION"),
        ({"task": "nope"}, "TASK_NOT_FOUND"),
    ],
)
def test_one_bad_report_completes_nothing(world, last, code):
    first, _ = claimed(world, 2)

    refusal = world.refusal("complete_many", by="ada", tasks=[first, last])

    assert (refusal.code, refusal.details["index"]) == (code, 1)


def test_only_the_holder_completes_them(world):
    assert world.refusal("complete_many", by="lin", tasks=claimed(world, 2)).code == "NOT_ASSIGNEE"


def test_a_cold_cache_is_loaded_in_a_few_steps(world):
    reports = claimed(world, 50)
    world.send("create_many", tasks=[{"title": "A", "depends_on": r["task"]} for r in reports])
    world.evict()

    result = world.send("complete_many", by="ada", tasks=reports)

    assert len(result["unblocked_tasks"]) == 50
    assert world.loads <= 3


@pytest.mark.parametrize(
    ("verb", "item"), [("create_many", {"title": "A"}), ("complete_many", {"task": "T-1"})]
)
def test_too_many_are_refused(world, verb, item):
    assert world.refusal(verb, tasks=[item] * (limits.BULK_TASKS + 1)).code == "LIMIT_EXCEEDED"
