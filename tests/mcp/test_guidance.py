"""An agent that does as the tools say does the right thing."""

import pytest

from tests.support.mcp_agents import ids
from tests.support.steps import add, fail


async def test_an_error_reason_with_no_status_completes_nothing(ada, loom):
    await add(loom, "a")
    await ada.call("claim_task", task_id="a")

    refusal = await ada.refused(
        "INVALID_COMMAND", "complete_task", task_id="a", summary="Tried", error_reason="Tests fail"
    )

    assert 'status="failed"' in refusal["hint"]
    assert (await loom.get("a")).status == "claimed"


async def test_done_and_todo_are_taken_as_statuses(ada, loom):
    await add(loom, "a", "b")
    await ada.call("next_task")

    reply = await ada.call("complete_task", task_id="a", summary="Yes", status="done")

    assert reply["status"] == "completed"
    assert ids((await ada.call("list_tasks", status="todo"))["tasks"]) == ["b"]


@pytest.mark.parametrize(("given", "required"), [({}, True), ({"review_required": False}, False)])
async def test_a_reviewer_implies_a_review_unless_told_otherwise(ada, boss, loom, given, required):
    task = {"title": "A", "reviewer": "boss", **given}

    await ada.call("create_task", **task)
    await ada.call("create_project", title="P", tasks=[task])

    tasks = (await loom.list(kind="other")).tasks
    assert [each.review_required for each in tasks] == [required, required]


async def test_an_agents_question_and_its_submission_wait_for_somebody_else(ada, loom):
    await add(loom, "asked", "submitted", review_required=True)
    await ada.call("next_task")
    await ada.call("update_task", task_id="asked", status="blocked", log_entry="Which colour?")
    await ada.call("next_task")
    await ada.call("complete_task", task_id="submitted", summary="Done")

    context = await ada.call("get_context")

    assert context["your_tasks"] == []
    assert {row["id"]: row["waiting_for"] for row in context["waiting_on_others"]} == {
        "asked": "a person to answer and lift the hold",
        "submitted": "a review by a manager",
    }
    assert "Carry on" not in context["hint"]
    assert "next_task" in context["hint"]
    for row in context["waiting_on_others"]:
        [why] = (await ada.call("get_task", task_id=row["id"]))["why"]
        assert (why.get("fix"), why["waiting_for"]) == (None, row["waiting_for"])


async def test_claiming_ones_own_task_says_how_to_carry_on(ada, boss, loom):
    await add(loom, "a", review_required=True)
    await ada.call("next_task")

    own = await ada.refused("TASK_ALREADY_CLAIMED", "claim_task", task_id="a")
    foreign = await boss.refused("TASK_ALREADY_CLAIMED", "claim_task", task_id="a")
    await ada.call("complete_task", task_id="a", summary="Done")
    submitted = await ada.refused("TASK_ALREADY_CLAIMED", "claim_task", task_id="a")

    assert own["message"] == "You (ada) already hold a."
    assert 'get_task(task_id="a")' in own["hint"]
    assert "next_task" in foreign["hint"]
    assert "review" in submitted["hint"]


async def test_claiming_a_failed_task_names_the_call_that_retries_it(ada, loom):
    await add(loom, "a")
    await fail(loom, "a")

    refusal = await ada.refused("INVALID_TRANSITION", "claim_task", task_id="a")

    assert 'update_task(task_id="a", status="pending")' in refusal["hint"]


async def test_a_refused_review_says_who_may_review(ada, boss, loom):
    await add(loom, "a", reviewer="boss")

    refusal = await ada.refused("FORBIDDEN", "review_task", task_id="a", action="approve")

    assert "only by its reviewer, boss, or a manager" in refusal["message"]
    assert refusal["hint"] == "Leave the review to boss."
