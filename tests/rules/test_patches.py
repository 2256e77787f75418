"""Several changes as one command."""

import pytest

from tests.rules.states import task_in


@pytest.mark.parametrize(
    ("state", "target", "by", "event"),
    [
        ("pending", "claimed", "ada", "task.claimed"),
        ("pending", "in_progress", "ada", "task.claimed"),
        ("pending", "blocked", "boss", "task.blocked"),
        ("waiting", "blocked", "boss", "task.blocked"),
        ("on_hold", "pending", "boss", "task.unblocked"),
        ("claimed", "in_progress", "ada", "task.started"),
        ("in_progress", "pending", "ada", "task.released"),
        ("in_progress", "in_review", "ada", "task.submitted"),
        ("in_progress", "completed", "ada", "task.completed"),
        ("in_progress", "failed", "ada", "task.failed"),
        ("in_review", "in_progress", "boss", "task.rejected"),
        ("in_review", "completed", "boss", "task.completed"),
        ("in_review", "cancelled", "boss", "task.cancelled"),
        ("failed", "pending", "ada", "task.retried"),
        ("completed", "pending", "boss", "task.reopened"),
        ("cancelled", "pending", "boss", "task.reactivated"),
    ],
)
def test_a_target_status_picks_the_command_and_keeps_the_reason(world, state, target, by, event):
    task_in(world, state)

    task = world.send("patch", "a", by=by, move_to=target, reason="Because")["task"]

    assert (task["status"], world.logged[0]) == (target, (event, "a"))
    assert [note.text for note in world.notes].count("Because") == 1


@pytest.mark.parametrize(
    ("state", "target", "by", "code"),
    [
        ("pending", "completed", "boss", "INVALID_TRANSITION"),
        ("waiting", "completed", "boss", "INVALID_TRANSITION"),
        ("waiting", "pending", "boss", "TASK_BLOCKED"),
        ("waiting", "in_progress", "ada", "TASK_BLOCKED"),
        ("claimed", "claimed", "ada", "TASK_ALREADY_CLAIMED"),
        ("in_progress", "in_progress", "lin", "NOT_ASSIGNEE"),
        ("in_progress", "completed", "lin", "NOT_ASSIGNEE"),
        ("in_review", "completed", "ada", "FORBIDDEN"),
        ("pending", "cancelled", "ada", "FORBIDDEN"),
    ],
)
def test_a_move_keeps_the_rules_of_its_command(world, state, target, by, code):
    task_in(world, state)
    assert world.refusal("patch", "a", by=by, move_to=target).code == code


def test_one_refused_step_undoes_the_others(world):
    task_in(world, "in_progress")

    refusal = world.refusal("patch", "a", title="New", move_to="pending", assign_to="nobody")

    assert (refusal.code, world["a"].title) == ("ACTOR_NOT_FOUND", "A task")


def test_a_held_task_is_released_before_it_is_assigned(world):
    task_in(world, "in_progress")

    world.send("patch", "a", priority="high", move_to="pending", assign_to="lin")

    assert [name for name, _ in world.logged] == ["task.updated", "task.released", "task.assigned"]
    assert (world["a"].assigned_to, world["a"].priority) == ("lin", "high")


def test_the_version_is_checked_once_before_all_steps(world):
    task_in(world, "pending")

    world.send("patch", "a", expected_version=1, title="New", assign_to="ada")

    assert world.refusal("patch", "a", expected_version=1, title="X").code == "VERSION_CONFLICT"


def test_a_patch_that_asks_for_what_is_so_changes_nothing(world):
    task_in(world, "pending")

    task = world.send("patch", "a", title="A task", move_to="todo", assign_to=None)["task"]

    assert (task["version"], world.logged) == (1, [])
