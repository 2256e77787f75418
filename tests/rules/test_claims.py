"""Who gets a task, and who reviews it."""

import pytest

from taskloom.commands import ClaimNext
from taskloom_services.writer.decisions.claims import pool_of
from taskloom_services.writer.decisions.decide import decide
from taskloom_services.writer.decisions.ledger import ReadyQueue
from taskloom_services.writer.decisions.turn import TakesLong, Turn
from tests.rules.states import task_in


def test_an_assigned_task_goes_to_its_actor_alone_and_starts_at_once(world):
    task_in(world, "pending", assigned=True)

    assert world.refusal("claim", "a", by="lin").code == "NOT_ASSIGNEE"
    assert world.claim_next("lin", count=5) == ["first"]
    assert world.send("claim", "a", by="ada")["task"]["status"] == "in_progress"


def test_assigning_an_unknown_actor_is_refused(world):
    task_in(world, "pending")
    assert world.refusal("assign", "a", actor="nobody").code == "ACTOR_NOT_FOUND"


@pytest.mark.parametrize(
    ("fields", "required"),
    [({"actor": "ada"}, True), ({"actor": "pat"}, False), ({"review_required": False}, False)],
)
def test_an_agent_gets_a_review_unless_the_assignment_says_otherwise(world, fields, required):
    task_in(world, "pending")
    assert world.send("assign", "a", **fields)["task"]["review_required"] is required


def test_a_claim_belongs_to_the_session_that_made_it(world):
    task_in(world, "pending")
    world.send("claim", "a", by="ada-1", start=True)

    assert (world["a"].runtime, world["a"].session_id) == ("process", "s1")
    assert world.refusal("complete", "a", by="ada-2").code == "WRONG_SESSION"
    assert world.send("complete", "a", by="ada-1")["task"]["status"] == "completed"


def test_a_former_holder_cannot_finish_a_later_attempt(world):
    task_in(world, "in_progress")
    world.send("release", "a")
    world.send("claim", "a", by="ada", start=True)

    assert world.refusal("complete", "a", by="ada", attempt=1).code == "CLAIM_LOST"


def test_whoever_set_a_hold_may_lift_it(world):
    task_in(world, "in_progress")
    world.send("block", "a", by="ada")

    assert world.refusal("unblock", "a", by="lin").code == "FORBIDDEN"
    assert world.send("unblock", "a", by="ada")["task"]["assignee"] is None


@pytest.mark.parametrize("stored", [0, 2, 5])
def test_claim_next_goes_by_priority_then_age_whatever_is_committed(world, stored):
    for index, priority in enumerate(["low", "medium", "critical", "medium", "high"], start=1):
        world.send("create", f"t{index}", priority=priority)
        if index == stored:
            world.evict()

    assert world.claim_next(count=2) + world.claim_next(count=9) == ["t3", "t5", "t2", "t4", "t1"]
    assert world.claim_next() == []


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, ["code", "tagged", "deep"]),
        ({"kind": "code"}, ["code"]),
        ({"tags": ["x", "y"]}, ["tagged"]),
        ({"project": "outer"}, ["deep"]),
    ],
)
def test_claim_next_filters_and_skips_projects(world, filters, expected):
    world.send("create", "code", kind="code", tags=["x"])
    world.send("create", "tagged", tags=["x", "y"])
    world.plan("outer", [{"id": "inner", "kind": "project"}, {"id": "deep", "project": "inner"}])

    assert world.claim_next(count=9, **filters) == expected


def test_claim_next_finds_the_tasks_of_a_project_moved_in_the_same_batch(world):
    world.plan("outer", [])
    world.plan("inner", [{"id": "a"}])
    world.commit()
    world.send("update", "inner", project="outer")

    assert world.claim_next(project="outer") == ["a"]


def test_completing_work_that_needs_a_review_submits_it(world):
    task_in(world, "in_progress", review_required=True)
    task = world.send("complete", "a", by="ada", summary="Done", deliverables=["x.py"])["task"]

    assert (task["status"], task["summary"], task["deliverables"]) == (
        "in_review",
        "Done",
        ["x.py"],
    )
    assert world.logged == [("task.submitted", "a")]


def test_a_fix_after_a_rejection_needs_a_fresh_review(world):
    task_in(world, "in_review")
    world.send("reject", "a")

    assert world.send("complete", "a", by="ada")["task"]["status"] == "in_review"


def test_a_worker_reviews_a_task_that_names_it(world):
    task_in(world, "in_review", reviewer="lin")
    assert world.send("approve", "a", by="lin")["task"]["approved_by"] == "lin"


@pytest.mark.parametrize("verb", ["approve", "reject"])
@pytest.mark.parametrize("agent", ["ada", "lead"])
def test_an_agent_never_reviews_its_own_work(world, agent, verb):
    task_in(world, "pending", reviewer=agent)
    world.send("claim", "a", by=agent, start=True)
    world.send("submit", "a", by=agent)

    assert world.refusal(verb, "a", by=agent).code == "SELF_REVIEW"


def test_a_task_that_is_handed_over_goes_to_nobody_else(world):
    task_in(world, "in_progress")

    world.send("release", "a", by="ada", hand_to="lin")

    assert "a" not in world.claim_next("pat", count=5)
    assert world.send("claim", "a", by="lin")["task"]["attempt"] == 2


@pytest.mark.parametrize("looks", range(4))
def test_a_claim_that_is_cut_short_and_decided_again_misses_no_task(world, looks):
    for name in "abc":
        world.send("create", name)
    claim = ClaimNext(id="1", count=3)
    world.ledger.ready[pool_of("ada", claim)] = ReadyQueue(exhausted=True)

    with pytest.raises(TakesLong):
        decide(Turn(world.ledger, world.caller("ada"), world.now, world.now, looks), claim)

    assert world.claim_next(count=3) == ["a", "b", "c"]
