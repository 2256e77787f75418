"""The plan of an import, checked against the writer's real decisions."""

import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from taskloom import DependencyCycle, Forbidden, TaskExists, limits
from taskloom_services.importers import batches
from taskloom_services.importers.workspace import Workspace
from tests.importing.files import Planned, beads, issue
from tests.rules.world import World

NAMES = [f"t{number}" for number in range(8)]


def workspace_of(world):
    notes = {task: [each for each in world.notes if each.task == task] for task in world.tasks}
    return Workspace("root", workers={"root", "ada"}, tasks=world.tasks, notes=notes)


def commands_of(planned):
    return [json.loads(json.dumps(fields)) for _, fields in batches.batches(planned.plan)]


def run(world, file):
    planned = Planned(file, workspace_of(world))
    for fields in commands_of(planned):
        world.send("import", by="root", **fields)
    return planned


def statuses(world):
    return {name: task.status for name, task in world.tasks.items()}


def test_a_roll_up_that_changes_a_status_is_reported(world):
    file = beads(
        *(issue("closed", status="closed"), issue("left", parent="closed")),
        *(issue("open"), issue("done", status="closed", parent="open")),
        issue("lone", status="closed", issue_type="project"),
    )

    planned = run(world, file)

    assert planned.rows == {"closed": ["roll_up"], "open": ["roll_up"], "lone": ["roll_up"]}
    assert [world[name].status for name in planned.rows] == ["pending", "completed", "completed"]
    assert world["closed"].metadata == {"imported": {"status": "completed"}}


def test_the_tasks_of_a_deferred_or_cancelled_parent_are_not_handed_out(world):
    file = beads(
        *(issue("later", status="deferred"), issue("a", parent="later")),
        *(issue("never", status="cancelled"), issue("b", parent="never")),
    )

    planned = run(world, file)

    assert (world["a"].status, world["b"].status) == ("blocked", "cancelled")
    assert planned.rows["a"] == planned.rows["b"] == ["status"]


def test_each_cycle_costs_one_link(world):
    file = beads(
        *(issue("a", blocks=["b"]), issue("b", blocks=["a"])),
        *(issue("epic", blocks=["child"]), issue("child", parent="epic", blocks=["epic"])),
        *(issue("x", parent="epic", blocks=["after"]), issue("after", blocks=["epic"])),
        *(issue("hen", parent="egg"), issue("egg", parent="hen")),
    )

    planned = run(world, file)

    lost = [("b", "a"), ("epic", "child"), ("child", "epic"), ("after", "epic"), ("egg", "hen")]
    assert planned.links == dict.fromkeys(lost, "cycle")
    assert len(world.tasks) == 8


def test_blocked_is_a_wait_a_wait_that_is_over_or_a_hold(world):
    file = beads(
        *(issue("done", status="closed"), issue("open")),
        issue("waits", status="blocked", blocks=["open"]),
        issue("stale", status="blocked", blocks=["done"]),
        issue("dangling", status="blocked", blocks=["nowhere"]),
        issue("manual", status="blocked"),
    )

    run(world, file)

    assert {name for name, card in world.cards.items() if card.on_hold} == {"dangling", "manual"}
    assert (world["waits"].status, world["stale"].status) == ("blocked", "pending")


def test_work_in_progress_is_held_by_somebody_who_can_release_it(world):
    started = {"status": "in_progress"}

    run(world, beads(issue("a", **started, assignee="ada"), issue("b", **started, assignee="zed")))

    assert world["b"].metadata == {"imported": {"assignee": "zed"}}
    assert world.send("complete", "a", by="ada")["task"]["status"] == "completed"
    assert world.send("release", "b", by="root")["task"]["status"] == "pending"


def test_nesting_beyond_the_limit_costs_only_that_link(world):
    chain = [issue(f"n{n}", parent=n and f"n{n - 1}") for n in range(limits.PROJECT_DEPTH + 2)]

    planned = run(world, beads(*reversed(chain)))

    assert list(planned.links.values()) == ["limit"]
    assert len(world.tasks) == len(chain)


def test_a_project_that_spans_commands_keeps_its_times(world, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_RECORDS", 1)
    times = {"updated_at": "2020-02-01T00:00:00Z", "closed_at": "2020-01-01T00:00:00Z"}

    run(world, beads(issue("p", status="closed", **times), issue("a", status="closed", parent="p")))

    assert (world["p"].completed_at.month, world["p"].updated_at.month) == (1, 2)
    assert world["p"].completed_at.year == 2020


@pytest.mark.parametrize(
    ("by", "tasks", "refusal"),
    [
        ("boss", [{"id": "new"}], Forbidden),
        ("root", [{"id": "new"}, {"id": "old"}], TaskExists),
        ("root", [{"id": "new", "project": "p", "depends_on": ["old"]}], DependencyCycle),
    ],
)
def test_the_writer_checks_an_import_itself_and_applies_all_or_nothing(world, by, tasks, refusal):
    world.send("create", "p", kind="project")
    world.send("create", "old", depends_on=["p"])

    tasks = [{"title": "A task"} | each for each in tasks]

    assert isinstance(world.refusal("import", by=by, tasks=tasks), refusal)


issues = st.fixed_dictionaries(
    {
        "status": st.sampled_from(
            ["open", "closed", "closed", "blocked", "deferred", "hooked", "failed", "cancelled"]
        ),
        "blocks": st.lists(st.sampled_from(NAMES), max_size=2),
        "parent": st.none() | st.sampled_from(NAMES),
        "comments": st.lists(st.sampled_from(["Yes", "No"]), max_size=2),
    }
)
backlogs = st.dictionaries(st.sampled_from(NAMES), issues, min_size=1).map(
    lambda drawn: [issue(name, **fields) for name, fields in drawn.items()]
)
searching = settings(
    max_examples=100, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)


@searching
@given(files=st.lists(backlogs, min_size=1, max_size=2), size=st.integers(1, 9))
def test_the_writer_accepts_any_plan_and_ends_where_it_said(files, size, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_RECORDS", size)
    world = World()
    for backlog in files:
        with tempfile.TemporaryDirectory() as folder:
            planned = run(world, beads(*backlog, path=Path(folder, "issues.jsonl")))
        world.evict()

        new = {row.id: row.fields["status"] for row in planned.plan.steps if not row.existing}
        assert (new | planned.plan.rolled_up).items() <= statuses(world).items()
        assert {name: card.status for name, card in world.cards.items()} == statuses(world)
        assert not any(task.roll_up_is_due for task in world.tasks.values())


@searching
@given(backlog=backlogs, stop=st.integers(0, 12))
def test_an_interrupted_import_offers_nothing_early_and_can_be_run_again(
    backlog, stop, monkeypatch
):
    monkeypatch.setattr(batches, "BATCH_RECORDS", 1)
    file = beads(*backlog)
    whole, interrupted = World(), World()
    has_cycle = "cycle" in run(whole, file).links.values()

    for fields in commands_of(Planned(file, workspace_of(interrupted)))[:stop]:
        interrupted.send("import", by="root", **fields)
    ready = [name for name, task in interrupted.tasks.items() if task.is_ready(whole.now)]
    assert [name for name in ready if not whole[name].is_ready(whole.now)] == []
    run(interrupted, file)

    def outline(world):
        tasks = {n: (t.status, t.project, t.depends_on, t.hold) for n, t in world.tasks.items()}
        return tasks, sorted((each.task, each.text) for each in world.notes)

    assert interrupted.tasks.keys() == whole.tasks.keys()
    # The second run may break a cycle at another of its links.
    assert has_cycle or outline(interrupted) == outline(whole)
