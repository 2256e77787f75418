"""Edges: what meets them, what they block, and cycles."""

import pytest

from tests.rules.states import task_in


def chain(world, *ids, **fields):
    """Each task depends on the one before it."""
    for index, task in enumerate(ids):
        world.send("create", task, depends_on=list(ids[:index][-1:]), **fields)


@pytest.mark.parametrize("state", ["pending", "claimed", "in_progress"])
def test_an_unmet_edge_blocks_a_task_that_is_not_handed_in(world, state):
    task_in(world, state)
    world.send("depend", "a", depends_on=["first"])

    assert (world["a"].status, world["a"].blocked_by) == ("blocked", ["first"])
    assert world.logged == [("task.relinked", "a")]
    assert world.refusal("complete", "a", by="ada").code == "INVALID_TRANSITION"


@pytest.mark.parametrize("state", ["in_review", "completed", "failed", "cancelled"])
def test_a_later_status_takes_only_an_edge_that_is_met(world, state):
    task_in(world, state)
    assert world.refusal("depend", "a", depends_on=["first"]).code == "INVALID_TRANSITION"

    world.finish("first")
    assert world.send("depend", "a", depends_on=["first"])["task"]["status"] == state


def test_a_task_created_on_a_finished_dependency_is_pending(world):
    task_in(world, "completed")
    assert world.send("create", "b", depends_on=["a"])["task"]["status"] == "pending"


def test_only_a_manager_removes_or_loosens_an_edge(world):
    chain(world, "a", "b", by="ada")
    for verb, fields in [
        ("undepend", {"depends_on": ["a"]}),
        ("update", {"depends_on": []}),
        ("depend", {"depends_on": ["a"], "until": "settled"}),
    ]:
        assert world.refusal(verb, "b", by="ada", **fields).code == "FORBIDDEN"

    assert world.send("undepend", "b", depends_on=["a"])["task"]["status"] == "pending"
    assert world.logged == [("task.relinked", "b")]


@pytest.mark.parametrize(
    ("until", "state", "status", "stuck"),
    [
        ("completed", "completed", "pending", False),
        ("completed", "cancelled", "blocked", True),
        ("completed", "failed", "blocked", True),
        ("completed", "in_review", "blocked", False),
        ("settled", "completed", "pending", False),
        ("settled", "cancelled", "pending", False),
        ("settled", "failed", "blocked", True),
    ],
)
def test_until_says_what_meets_an_edge(world, until, state, status, stuck):
    task_in(world, state)
    world.send("create", "b", depends_on=["a"], until=until)

    assert (world["b"].status, world["b"].is_stuck) == (status, stuck)


def test_the_workspace_setting_gives_until_to_new_edges_only(world):
    chain(world, "a", "older")
    world.send("workspace.configure", by="root", dependency_until="settled")
    world.send("create", "newer", depends_on=["a"])

    reply = world.send("cancel", "a")
    assert (reply["stuck_tasks"], reply["unblocked_tasks"]) == (["older"], ["newer"])


def test_a_failure_leaves_its_direct_dependents_stuck_until_a_retry(world):
    chain(world, "a", "b", "c")
    world.send("claim", "a", by="ada", start=True)

    assert world.send("fail", "a")["stuck_tasks"] == ["b"]
    assert world.logged == [("task.failed", "a"), ("task.stuck", "b")]
    world.send("retry", "a")
    assert world.logged == [("task.retried", "a"), ("task.unstuck", "b")]
    assert (world["b"].is_stuck, world["b"].version) == (False, 1)


def test_dependents_are_ready_before_the_resolver_logs_it_once(world):
    chain(world, "a", "b")

    assert world.finish("a")["unblocked_tasks"] == ["b"]
    assert (world["b"].status, world["b"].version) == ("pending", 2)
    assert world.cards["b"].status == "pending"
    world.reconcile("b")
    assert (world.logged, world["b"].version) == ([("task.unblocked", "b")], 2)
    world.reconcile("b")
    assert world.logged == []


def test_any_command_reconciles_its_task_first(world):
    chain(world, "a", "b")
    world.finish("a")

    assert world.claim_next() == ["b"]
    assert world.logged == [("task.unblocked", "b"), ("task.claimed", "b")]


def test_meeting_the_last_edge_never_clears_a_hold(world):
    chain(world, "a", "b")
    world.send("block", "b")

    assert world.finish("a")["unblocked_tasks"] == []
    assert world.refusal("claim", "b").code == "TASK_BLOCKED"


def test_lifting_a_hold_never_meets_an_edge(world):
    chain(world, "a", "b")
    world.send("block", "b")

    assert world.send("unblock", "b")["task"]["status"] == "blocked"


def test_reopening_blocks_pending_dependents_and_tells_the_claimed_ones(world):
    task_in(world, "completed")
    for task in ("idle", "busy"):
        world.send("create", task, depends_on=["a"])
    world.send("claim", "busy", by="lin")

    world.send("reopen", "a")

    assert (world["idle"].status, world["busy"].status) == ("blocked", "claimed")
    assert [note.task for note in world.notes] == ["busy"]
    world.reconcile("idle")
    assert world.logged == [("task.blocked", "idle")]


@pytest.mark.parametrize(("other", "code"), [("a", "SELF_DEPENDENCY"), ("x", "TASK_NOT_FOUND")])
def test_an_edge_needs_another_task_that_exists(world, other, code):
    assert world.refusal("create", "a", depends_on=[other]).code == code


def test_a_cycle_through_stored_tasks_is_refused_with_its_path(world):
    chain(world, "a", "b", "c")
    world.evict()

    refusal = world.refusal("depend", "a", depends_on=["c"])
    assert (refusal.code, refusal.details["path"]) == ("DEPENDENCY_CYCLE", ["a", "c", "b", "a"])


def test_two_commands_in_one_batch_cannot_close_a_cycle_together(world):
    chain(world, "a", "b")
    chain(world, "c", "d")
    world.evict()
    world.send("depend", "c", depends_on=["b"])

    assert world.refusal("depend", "a", depends_on=["d"]).code == "DEPENDENCY_CYCLE"


@pytest.mark.parametrize(
    ("verb", "task", "fields"),
    [
        ("depend", "member", {"depends_on": ["p"]}),
        ("depend", "p", {"depends_on": ["member"]}),
        ("depend", "member", {"depends_on": ["after"]}),
        ("depend", "before", {"depends_on": ["member"]}),
        ("create", "new", {"project": "p", "depends_on": ["after"]}),
        ("update", "before", {"project": "p"}),
        ("update", "after", {"project": "p"}),
        ("update", "p", {"project": "p"}),
        ("update", "p", {"project": "inner"}),
    ],
)
def test_cycles_through_membership_and_inherited_edges_are_refused(world, verb, task, fields):
    world.send("create", "before")
    members = [{"id": "inner", "kind": "project"}, {"id": "member", "project": "inner"}]
    world.plan("p", members, depends_on=["before"])
    world.send("create", "after", depends_on=["p"])
    world.evict()

    assert world.refusal(verb, task, **fields).code == "DEPENDENCY_CYCLE"
