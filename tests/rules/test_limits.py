"""The stated limits, and decisions of that size. Each load starts a decision over again."""

import pytest

from taskloom_services.writer.decisions.turn import Turn

FEW_LOADS = 8
MANY = 500


def numbered(count, prefix="t"):
    return [f"{prefix}{index}" for index in range(count)]


def nested(depth):
    ids = numbered(depth, "level")
    return [
        {"id": each, "title": "A level", "kind": "project", "project": above}
        for each, above in zip(ids, [None, *ids], strict=False)
    ]


def test_a_task_has_at_most_a_thousand_dependencies(world):
    *allowed, extra = ids = numbered(1001)
    world.plan("p", [{"id": each} for each in ids])
    world.send("create", "a", depends_on=allowed)

    assert world.refusal("depend", "a", depends_on=[extra]).code == "LIMIT_EXCEEDED"


def test_a_project_holds_a_chain_of_ten_thousand_tasks_and_no_more(world):
    world.plan("p", [{}, *({"depends_on_indices": [index]} for index in range(9_999))])
    assert world.loads <= FEW_LOADS

    assert world.refusal("create", project="p").code == "LIMIT_EXCEEDED"


def test_projects_nest_eight_deep_and_no_deeper(world):
    world.plan("p", nested(7))
    world.plan("q", [])
    world.send("create", "leaf", project="level6")

    assert world.refusal("create", kind="project", project="level6").code == "LIMIT_EXCEEDED"
    assert world.refusal("update", "p", project="q").code == "LIMIT_EXCEEDED"


def test_a_plan_that_nests_too_deep_is_refused_without_a_climb_for_each_task(world, monkeypatch):
    climbs, ancestors = [], Turn.ancestors
    monkeypatch.setattr(Turn, "ancestors", lambda *both: climbs.append(1) or ancestors(*both))
    tasks = [{"title": "A leaf", "project": "level99"}] * MANY + nested(100)

    refusal = world.refusal("project.create", title="A plan", tasks=tasks)

    assert refusal.code == "LIMIT_EXCEEDED"
    assert f"tasks[{MANY + 7}] (level7)" in refusal.message
    assert len(climbs) < MANY


def test_a_cycle_at_the_end_of_a_long_stored_chain_takes_few_loads(world):
    world.plan("p", [{}, *({"depends_on_indices": [index]} for index in range(MANY))])
    world.evict()

    assert world.refusal("depend", "T-1", depends_on=[f"T-{MANY}"]).code == "DEPENDENCY_CYCLE"
    assert world.loads <= FEW_LOADS


def test_a_task_that_follows_a_sibling_is_created_without_a_search_for_cycles(world):
    world.plan("p", [{"id": "sibling"}])
    world.plan("later", [{"id": "far"}], depends_on=["p"])
    world.evict()
    world.send("create", "a", project="p", depends_on=["sibling"])

    assert "far" not in world.ledger.tasks


@pytest.fixture
def fan(world):
    """Many nested projects wait for `hub`, and each one's member for a task of its own."""
    world.send("create", "hub")
    world.plan("others", [{"id": each} for each in numbered(MANY)])
    groups = [{"id": f"g{i}", "kind": "project", "depends_on": ["hub"]} for i in range(MANY)]
    members = [{"project": f"g{i}", "depends_on": [f"t{i}"]} for i in range(MANY)]
    world.plan("p", groups + members)
    world.send("create", "spare")
    world.evict()


@pytest.mark.usefixtures("fan")
@pytest.mark.parametrize(
    ("verb", "task", "fields"),
    [
        ("cancel", "hub", {}),
        ("cancel", "others", {}),
        ("cancel", "p", {}),
        ("assign", "p", {}),
        ("depend", "p", {"depends_on": ["spare"]}),
        ("update", "p", {"project": "others"}),
        ("claim_next", None, {"count": MANY}),
    ],
)
def test_a_wide_fan_out_takes_few_loads(world, verb, task, fields):
    world.send(verb, task, **fields)
    assert world.loads <= FEW_LOADS


@pytest.mark.usefixtures("fan")
def test_relinking_many_nested_projects_takes_few_loads(world):
    groups = [{"id": each, "depends_on": ["spare"]} for each in numbered(MANY, "g")]

    assert len(world.plan("p", groups, skip_existing=True)["relinked_tasks"]) == MANY
    assert world.loads <= FEW_LOADS


def test_the_counter_passes_a_long_run_of_imported_ids_in_few_loads(world):
    world.plan("p", [{"id": each} for each in numbered(5_000, "T-")])
    world.evict()

    assert world.send("create")["task"]["id"] == "T-5000"
    assert world.loads <= FEW_LOADS
