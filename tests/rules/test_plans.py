"""`project.create`: all or nothing, with errors that name the task."""

import pytest


def titled(*tasks):
    return [{"title": f"Step {index}"} | task for index, task in enumerate(tasks)]


def test_a_plan_links_its_tasks_by_index_or_id_in_either_direction(world):
    reply = world.plan("p", [{"depends_on_indices": [1], "depends_on": ["c"]}, {}, {"id": "c"}])

    assert [task["id"] for task in reply["tasks"]] == ["T-1", "T-2", "c"]
    assert world["T-1"].blocked_by == ["c", "T-2"]
    assert reply["project"]["progress"]["total"] == 3


def test_the_counter_skips_ids_that_the_plan_chooses_later(world):
    reply = world.plan(None, [{}, {"id": "T-1"}, {"id": "T-3"}])
    assert [task["id"] for task in (reply["project"], *reply["tasks"])] == [
        *("T-2", "T-4", "T-1", "T-3")
    ]


def test_a_plan_appends_to_a_project(world):
    world.plan("p", [{"id": "a"}])
    world.send("project.create", project="p", tasks=titled({"id": "b", "depends_on": ["a"]}))

    assert (world["b"].project, world["b"].status, world["p"].progress.total) == ("p", "blocked", 2)


@pytest.mark.parametrize(
    ("task", "code", "cause"),
    [
        ({"depends_on_indices": [2]}, "INVALID_DEPENDENCY_INDEX", "index 2"),
        ({"depends_on_indices": [-1]}, "INVALID_DEPENDENCY_INDEX", "index -1"),
        ({"depends_on_indices": [1]}, "SELF_DEPENDENCY", "own index"),
        ({"id": "b", "depends_on": ["b"]}, "SELF_DEPENDENCY", "itself"),
        ({"depends_on": ["ghost"]}, "TASK_NOT_FOUND", "ghost"),
        ({"id": "a"}, "TASK_EXISTS", "a is taken"),
        ({"id": "other"}, "TASK_EXISTS", "other is taken"),
        ({"reviewer": "ghost"}, "ACTOR_NOT_FOUND", "ghost"),
        ({"project": "ghost"}, "PROJECT_NOT_FOUND", "ghost"),
        ({"project": "a"}, "NOT_A_PROJECT", "a is a task"),
        ({"project": "other"}, "INVALID_COMMAND", "not inside p"),
    ],
)
def test_a_faulty_plan_creates_nothing_and_names_the_task_and_cause(world, task, code, cause):
    world.plan("other", [])
    refusal = world.refusal("project.create", "p", title="A plan", tasks=titled({"id": "a"}, task))

    assert (refusal.code, refusal.details["index"]) == (code, 1)
    assert f"tasks[1] ({task.get('id', 'Step 1')})" in refusal.message
    assert cause in refusal.message


def test_a_cycle_among_tasks_without_ids_is_told_by_position_and_title(world):
    tasks = titled({"depends_on_indices": [1]}, {"depends_on_indices": [0]})
    refusal = world.refusal("project.create", title="A plan", tasks=tasks)

    assert refusal.code == "DEPENDENCY_CYCLE"
    assert "tasks[0] (Step 0) → tasks[1] (Step 1)" in refusal.message


def test_projects_of_a_plan_cannot_contain_each_other(world):
    tasks = titled(*({"id": a, "kind": "project", "project": b} for a, b in ("xy", "yx")))
    assert world.refusal("project.create", title="A plan", tasks=tasks).code == "DEPENDENCY_CYCLE"


def test_applying_a_plan_again_is_refused_or_with_skip_existing_changes_nothing(world):
    tasks = titled({"id": "a"}, {"depends_on_indices": [0]})
    world.plan("p", tasks)
    world.evict()

    assert world.refusal("project.create", "p", title="A plan", tasks=tasks).code == "TASK_EXISTS"
    reply = world.plan("p", tasks, skip_existing=True)
    assert (reply["tasks"], reply["existing_tasks"], world.logged) == ([], ["a", "T-1"], [])


def test_skip_existing_adds_only_the_new_tasks_and_edges(world):
    world.plan("p", [{"id": "a"}, {"title": "Twin"}])
    tasks = [{"id": "a", "depends_on": ["b"]}, {"id": "b"}, {"title": "Twin"}, {"title": "Twin"}]

    reply = world.plan("p", tasks, skip_existing=True)

    assert [task["id"] for task in reply["tasks"]] == ["b", "T-2"]
    assert (reply["relinked_tasks"], world["a"].blocked_by) == (["a"], ["b"])


@pytest.mark.parametrize(
    ("dependency", "caller", "code"),
    [
        ("ghost", "boss", "TASK_NOT_FOUND"),
        ("b", "lin", "FORBIDDEN"),
        ("b", "boss", "INVALID_TRANSITION"),
    ],
)
def test_a_refused_edge_of_an_existing_task_names_that_task(world, dependency, caller, code):
    world.plan("p", [{"id": "a"}])
    world.finish("a")
    tasks = titled({"id": "b"}, {"id": "a", "depends_on": [dependency]})

    refusal = world.refusal(
        "project.create", project="p", tasks=tasks, skip_existing=True, by=caller
    )

    assert refusal.code == code
    assert "tasks[1] (a)" in refusal.message


def test_skip_existing_gives_the_project_its_new_dependency(world):
    world.send("create", "first")
    world.plan("p", [{"id": "a"}])
    reply = world.plan("p", [{"id": "a"}, {"id": "b"}], depends_on=["first"], skip_existing=True)

    assert reply["relinked_tasks"] == ["p"]
    assert {world[each].status for each in "pab"} == {"blocked"}
    assert {world.cards[each].status for each in "pab"} == {"blocked"}


def test_skip_existing_cannot_close_a_cycle_with_an_old_edge(world):
    world.plan("p", [{"id": "a"}, {"id": "b", "depends_on": ["a"]}])
    tasks = titled({"id": "a", "depends_on": ["b"]})

    refusal = world.refusal("project.create", project="p", tasks=tasks, skip_existing=True)
    assert refusal.code == "DEPENDENCY_CYCLE"


def test_what_a_plan_says_of_review_and_time_goes_to_each_task_that_does_not_say(world):
    tasks = [{"id": "a"}, {"id": "b", "review_required": False}]

    world.plan("p", tasks, review_required=True, scheduled_at="2999-01-01")

    assert [world[name].review_required for name in "ab"] == [True, False]
    assert world.refusal("claim", "a").code == "TASK_SCHEDULED"
    assert world.refusal("update", "p", scheduled_at="2999-01-01").code == "INVALID_COMMAND"


def test_a_task_lists_few_of_its_projects_many_waits_and_stays_blocked_until_the_last(world):
    gates = [f"gate{number}" for number in range(30)]
    world.plan("gates", [{"id": gate} for gate in gates])
    world.plan("p", [{"id": "a"}], depends_on=gates)
    assert world["a"].blocked_by == gates[:20]

    world.send("cancel", gates[-1])
    assert world["a"].stuck_on == gates[-1:]
    world.send("reactivate", gates[-1])

    freed = [world.finish(gate)["unblocked_tasks"] for gate in gates]
    assert freed == [[]] * 29 + [["p", "a"]]
