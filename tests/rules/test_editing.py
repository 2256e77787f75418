"""Ids, fields and notes."""

import pytest

from tests.rules.states import task_in


def test_the_counter_skips_ids_that_are_taken(world):
    world.send("create", "T-2")
    world.evict()

    assert [world.send("create")["task"]["id"] for _ in range(2)] == ["T-1", "T-3"]
    assert world.refusal("create", "T-2").code == "TASK_EXISTS"


def test_a_new_task_is_pending_at_version_one(world):
    task = world.send("create", "a", by="ada")["task"]

    assert (task["status"], task["version"], task["created_by"]) == ("pending", 1, "ada")
    assert world.logged == [("task.created", "a")]


def test_an_update_names_what_changed_and_a_repeat_changes_nothing(world):
    task_in(world, "pending")
    world.send("update", "a", title="Another", priority="medium")
    assert world.emitted[0]["data"]["changed"] == ["title"]

    world.send("update", "a", title="Another")
    assert (world["a"].version, world.logged) == (2, [])


def test_an_update_from_zero_to_false_in_metadata_is_kept(world):
    task_in(world, "pending", metadata={"flag": 0})
    assert world.send("update", "a", metadata={"flag": False})["task"]["metadata"]["flag"] is False


@pytest.mark.parametrize(
    ("verb", "fields"), [("update", {"title": "Another"}), ("depend", {"depends_on": ["done"]})]
)
def test_a_worker_edits_what_it_holds_or_what_it_created_and_nobody_holds(world, verb, fields):
    world.send("create", "done")
    world.finish("done")
    for task in ("free", "held"):
        world.send("create", task, by="lin")
    world.send("claim", "held", by="ada")

    assert world.refusal(verb, "free", by="ada", **fields).code == "FORBIDDEN"
    assert world.refusal(verb, "held", by="lin", **fields).code == "NOT_ASSIGNEE"
    assert world.send(verb, "free", by="lin", **fields)["task"]["version"] == 2
    assert world.send(verb, "held", by="ada", **fields)["task"]["version"] == 3


@pytest.mark.parametrize(
    "fields",
    [{"review_required": False}, {"reviewer": "lin"}, {"max_retries": 5}, {"project": "p"}],
)
def test_a_holder_cannot_talk_its_way_out_of_review(world, fields):
    world.plan("p", [])
    task_in(world, "in_progress", review_required=True)

    assert world.refusal("update", "a", by="ada", **fields).code == "FORBIDDEN"
    assert world.send("update", "a", **fields)["task"].items() >= fields.items()


def test_a_task_cannot_become_a_project(world):
    task_in(world, "pending")
    assert world.refusal("update", "a", kind="project").code == "INVALID_COMMAND"


def test_a_note_is_logged_with_its_text_and_raises_no_version(world):
    task_in(world, "pending")
    world.send("note", "a", by="lin", text="Mind the cache")

    assert world.logged == [("task.noted", "a")]
    assert (world.emitted[0]["data"]["text"], world["a"].version) == ("Mind the cache", 1)


@pytest.mark.parametrize(
    ("state", "verb", "caller", "field", "kind"),
    [
        ("in_progress", "submit", "ada", "summary", "summary"),
        ("in_progress", "complete", "ada", "summary", "summary"),
        ("in_progress", "fail", "ada", "reason", "failure"),
        ("in_progress", "block", "ada", "reason", "hold"),
        ("in_review", "reject", "boss", "feedback", "feedback"),
        ("in_review", "approve", "boss", "feedback", "feedback"),
    ],
)
def test_every_summary_reason_and_feedback_is_also_a_note(world, state, verb, caller, field, kind):
    task_in(world, state)
    world.send(verb, "a", by=caller, **{field: "Words"})

    assert [(each.kind, each.actor, each.text) for each in world.notes] == [(kind, caller, "Words")]
