"""The same story ends in the same states and refusals, whichever interface tells it."""

import asyncio

from taskloom import Refusal, limits
from tests.support import eventually


async def outcome(call):
    """What the call returns, or the code of its refusal, which must say what to do next."""
    try:
        return await call
    except Refusal as error:
        refusal = error
    assert refusal.message
    assert refusal.hint
    return refusal.code


async def state(actor, task, *fields):
    shown = await actor.show(task)
    return tuple(shown.get(field) or None for field in ("status", *fields))


async def finish(actor, task, **guards):
    return await outcome(actor.move("complete", task, summary="Done", **guards))


async def test_a_plan_is_worked_in_order_and_its_project_completes(boss, ada):
    tasks = [
        {"title": "Schema"},
        {"title": "API", "depends_on_indices": [0], "priority": "critical"},
        {"title": "Docs", "priority": "high"},
    ]
    project, schema, api, docs = await boss.plan("Login", tasks)
    assert await ada.ready() == [docs, schema]

    for expected in (docs, schema, api):
        assert await ada.claim_next() == expected
        assert await finish(ada, expected) == "completed"

    async def rolled_up():
        return await state(boss, project) == ("completed",)

    assert await ada.claim_next() is None
    await eventually(rolled_up)


async def test_one_of_three_racing_agents_gets_the_claim(boss, ada, lin):
    task = await boss.create("Contested")
    racers = {"boss": boss, "ada": ada, "lin": lin}

    outcomes = await asyncio.gather(*(outcome(one.move("claim", task)) for one in racers.values()))

    assert sorted(outcomes) == ["TASK_ALREADY_CLAIMED", "TASK_ALREADY_CLAIMED", "claimed"]
    winner = list(racers)[outcomes.index("claimed")]
    assert await state(boss, task, "assignee", "attempt") == ("claimed", winner, 1)
    assert await outcome(racers[winner].move("claim", task)) == "TASK_ALREADY_CLAIMED"


async def test_a_failed_task_is_retried_by_another_agent(ada, lin):
    task = await ada.create("Flaky")
    await ada.move("claim", task)
    assert await ada.move("start", task) == "in_progress"

    assert await ada.move("fail", task, reason="No disk") == "failed"
    assert await outcome(lin.move("claim", task)) == "INVALID_TRANSITION"
    assert await lin.move("retry", task) == "pending"

    assert await lin.claim_next() == task
    assert await finish(lin, task) == "completed"
    assert await state(ada, task, "assignee", "attempt") == ("completed", "lin", 2)


async def test_rejected_work_returns_to_its_holder_until_it_is_approved(boss, ada, lin):
    task = await boss.create("Risky", review_required=True)
    await ada.move("claim", task, start=True)
    assert await outcome(boss.move("approve", task)) == "INVALID_TRANSITION"
    assert await finish(ada, task) == "in_review"
    assert await outcome(lin.move("approve", task)) == "FORBIDDEN"

    assert await boss.move("reject", task, feedback="Add a test") == "in_progress"
    assert await state(boss, task, "assignee", "attempt") == ("in_progress", "ada", 1)
    assert await finish(ada, task) == "in_review"
    assert await boss.move("approve", task) == "completed"


async def test_an_agent_cannot_review_its_own_work(boss):
    task = await boss.create("Mine", review_required=True)
    await boss.claim_next()
    await finish(boss, task)

    assert await outcome(boss.move("approve", task)) == "SELF_REVIEW"


async def test_a_hold_keeps_everybody_off_until_it_is_lifted(ada, lin):
    task = await ada.create("Needs a key")
    await ada.claim_next()

    assert await ada.move("block", task, reason="No key") == "blocked"
    assert await state(lin, task, "hold") == ("blocked", "No key")
    assert await outcome(lin.move("claim", task)) == "TASK_BLOCKED"
    assert await outcome(lin.move("unblock", task)) == "FORBIDDEN"

    assert await ada.move("unblock", task) == "pending"
    assert await lin.claim_next() == task


async def test_a_dependency_blocks_until_it_is_met_and_never_forms_a_cycle(boss):
    first = await boss.create("First")
    second = await boss.create("Second", depends_on=[first])
    third = await boss.create("Third", depends_on=[second])

    assert await state(boss, second, "blocked_by") == ("blocked", [first])
    assert await outcome(boss.move("claim", second)) == "TASK_BLOCKED"
    assert await outcome(boss.move("unblock", second)) == "TASK_BLOCKED"
    assert await outcome(boss.move("update", first, depends_on=[third])) == "DEPENDENCY_CYCLE"
    assert await outcome(boss.move("update", first, depends_on=[first])) == "SELF_DEPENDENCY"

    await finish(boss, await boss.claim_next())
    assert await boss.ready() == [second]


async def test_cancelling_a_dependency_leaves_its_dependent_stuck(boss):
    first = await boss.create("First")
    second = await boss.create("Second", depends_on=[first])

    assert await boss.move("cancel", first) == "cancelled"
    assert await boss.move("cancel", first) == "cancelled"
    assert await boss.why(second) == [("cancelled", first)]
    assert await boss.claim_next() is None

    assert await boss.move("reactivate", first) == "pending"
    assert await boss.why(second) == [("ready", first)]


async def test_a_stale_attempt_cannot_finish_the_current_one(boss, ada):
    task = await boss.create("Slow")
    await ada.claim_next()
    assert await boss.move("release", task) == "pending"
    await ada.claim_next()

    assert await finish(ada, task, attempt=1) == "CLAIM_LOST"
    assert await outcome(ada.move("fail", task, reason="Late", attempt=1)) == "CLAIM_LOST"
    assert await finish(ada, task, attempt=2) == "completed"


async def test_each_role_may_do_only_its_part(join, boss, ada, lin):
    viewer = await join("guest", "viewer")
    task = await ada.create("Guarded")

    assert await viewer.ready() == [task]
    assert await outcome(viewer.create("Mine")) == "FORBIDDEN"
    assert await outcome(viewer.move("claim", task)) == "FORBIDDEN"
    assert await outcome(ada.move("cancel", task)) == "FORBIDDEN"
    assert await outcome(ada.move("assign", task, actor="ada")) == "FORBIDDEN"

    assert await boss.move("assign", task, actor="ada") == "pending"
    assert await outcome(lin.move("claim", task)) == "NOT_ASSIGNEE"
    assert await ada.move("claim", task) == "in_progress"
    assert await finish(lin, task) == "NOT_ASSIGNEE"


async def test_bad_input_is_refused_and_changes_nothing(boss):
    task = await boss.create("Untouched")

    assert await outcome(boss.create(" ")) == "INVALID_COMMAND"
    assert await outcome(boss.create("x" * (limits.TITLE_CHARACTERS + 1))) == "LIMIT_EXCEEDED"
    assert await outcome(boss.create("Orphan", depends_on=["absent"])) == "TASK_NOT_FOUND"
    assert await outcome(boss.create("Stray", project="absent")) == "PROJECT_NOT_FOUND"
    assert await outcome(boss.create("Stray", project=task)) == "NOT_A_PROJECT"
    assert await outcome(boss.show("absent")) == "TASK_NOT_FOUND"
    assert await outcome(boss.move("assign", task, actor="nobody")) == "ACTOR_NOT_FOUND"
    assert await finish(boss, task) == "INVALID_TRANSITION"
    for index, code in ((0, "SELF_DEPENDENCY"), (1, "INVALID_DEPENDENCY_INDEX")):
        tasks = [{"title": "Only", "depends_on_indices": [index]}]
        assert await outcome(boss.plan("Broken", tasks)) == code

    assert await boss.ready() == [task]
