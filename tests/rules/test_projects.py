"""Projects: inherited edges, the roll-up, and commands that reach their tasks."""

import pytest

from tests.rules.states import project_in, task_in

NESTED = [{"id": "a"}, {"id": "inner", "kind": "project"}, {"id": "b", "project": "inner"}]


def test_the_dependencies_of_a_project_hold_back_its_tasks_at_any_depth(world):
    world.send("create", "first")
    world.plan("p", NESTED, depends_on=["first"])

    assert world.refusal("claim", "b").details["blocked_by"] == ["first"]
    assert set(world.send("cancel", "first")["stuck_tasks"]) == {"p", "a", "inner", "b"}
    world.send("reactivate", "first")
    assert set(world.finish("first")["unblocked_tasks"]) == {"p", "a", "inner", "b"}


def test_a_task_waits_for_what_its_current_project_waits_for(world):
    project_in(world, "blocked")

    assert world.send("update", "member", project=None)["task"]["status"] == "pending"
    assert world.send("update", "member", project="a")["task"]["status"] == "blocked"


@pytest.mark.parametrize(
    ("verb", "task", "fields"),
    [("depend", "q", {"depends_on": ["first"]}), ("update", "a", {"project": "waiting"})],
)
def test_a_holder_goes_on_with_a_note_when_its_task_inherits_a_wait(world, verb, task, fields):
    world.plan("q", [])
    task_in(world, "in_progress", project="q")
    world.plan("waiting", [], depends_on=["first"])
    world.send(verb, task, **fields)

    assert world["a"].status == "in_progress"
    assert [note.task for note in world.notes if "waits for first" in note.text] == ["a"]


@pytest.mark.parametrize(("project", "code"), [("x", "PROJECT_NOT_FOUND"), ("a", "NOT_A_PROJECT")])
@pytest.mark.parametrize(
    ("verb", "fields"), [("create", {}), ("claim_next", {}), ("project.create", {"tasks": []})]
)
def test_a_project_must_exist_and_be_one(world, verb, fields, project, code):
    task_in(world, "pending")
    assert world.refusal(verb, project=project, **fields).code == code


@pytest.mark.parametrize(
    ("one", "other", "status"),
    [
        ("complete", "complete", "completed"),
        ("complete", "cancel", "completed"),
        ("complete", "fail", "pending"),
        ("complete", "submit", "pending"),
        ("cancel", "cancel", "pending"),
    ],
)
def test_a_project_completes_once_one_task_is_done_and_none_is_left(world, one, other, status):
    world.plan("p", [{"id": "a"}, {"id": "b"}])
    for task, verb in (("a", one), ("b", other)):
        world.send("claim", task, start=True)
        world.send(verb, task)

    world.reconcile("p")
    assert world["p"].status == status


def test_the_roll_up_climbs_through_nested_projects_and_frees_their_dependents(world):
    world.plan("p", NESTED)
    world.send("create", "after", depends_on=["p"])
    world.finish("a")
    world.finish("b")
    world.reconcile("inner")
    world.reconcile("p")

    assert world.logged == [("task.completed", "p")]
    assert world.claim_next() == ["after"]


@pytest.mark.parametrize(
    ("verb", "task", "fields"),
    [
        ("reopen", "member", {}),
        ("create", "new", {"project": "a"}),
        ("update", "member", {"project": None}),
    ],
)
def test_a_project_reopens_when_it_is_no_longer_finished(world, verb, task, fields):
    project_in(world, "completed")
    world.send(verb, task, **fields)
    world.reconcile("a")

    assert (world["a"].status, world.logged) == ("pending", [("task.reopened", "a")])


def test_the_resolver_never_changes_a_cancelled_project(world):
    project_in(world, "cancelled")
    world.send("reactivate", "member")
    world.finish("member")
    world.reconcile("a")

    assert (world["a"].status, world.logged) == ("cancelled", [])


def test_a_cancelled_project_takes_no_new_task(world):
    project_in(world, "cancelled")
    assert world.refusal("create", project="a").code == "INVALID_TRANSITION"


def test_cancelling_a_project_cancels_its_open_tasks_and_names_whom_that_strands(world):
    world.plan("p", [*NESTED, {"id": "c", "depends_on": ["b"]}])
    world.send("create", "outside", depends_on=["b"])
    world.finish("a")

    reply = world.send("cancel", "p")

    assert set(reply["cancelled_tasks"]) == {"inner", "b", "c"}
    assert (reply["stuck_tasks"], world["a"].status) == (["outside"], "completed")


def test_assigning_a_project_assigns_its_free_tasks_and_warns_of_reviews(world):
    world.plan("p", [*NESTED, {"id": "held"}, {"id": "promised"}])
    world.send("claim", "held", by="lin")
    world.send("assign", "promised", actor="lin")

    reply = world.send("assign", "p", actor="ada")

    assert (reply["assigned_tasks"], reply["awaiting_human_review"]) == (["a", "b"], 2)
    assert "--reviewer" in reply["hint"]


def test_no_task_waits_for_a_person_when_another_agent_reviews(world):
    world.plan("p", NESTED)
    reply = world.send("assign", "p", actor="ada", reviewer="lin")

    assert (reply["awaiting_human_review"], reply["hint"]) == (0, None)
