"""The resolver logs what dependencies cause, and rolls projects up."""

import pytest

from taskloom import TaskBlocked
from tests.support.steps import add, fail, finish, history, ids, listed, logged, plan, reaches


async def test_every_answer_is_right_while_the_resolver_is_stopped(rig_team):
    loom = rig_team.admin
    await add(loom, "base")
    await add(loom, "a", "b", "c", depends_on=["base"])

    await finish(loom, "base")
    assert await listed(loom, ready=True) == ["a", "b", "c"]
    assert (await loom.claim("b")).status == "claimed"
    assert ids(await loom.claim_next()) == ["a"]

    await loom.reopen("base")
    assert await listed(loom, status="blocked") == ["c"]
    with pytest.raises(TaskBlocked):
        await loom.claim("c")
    assert await history(loom, "b") == ["created", "unblocked", "claimed", "noted"]


async def test_the_resolver_catches_up_with_what_it_missed(rig, rig_team):
    loom = rig_team.admin
    await plan(loom, "project", "job")
    await add(loom, "after", depends_on=["project"])
    await finish(loom, "job")
    assert (await loom.outlook()).upcoming
    assert [cause.kind for cause in (await loom.why("after")).causes] == ["rolling_up"]

    await rig.start("resolver")

    [event] = await logged(loom, "after", "task.unblocked")
    assert (event.data["actor"], event.data["status"]) == ("system", "pending")


async def test_a_dependent_is_logged_as_unblocked_and_as_blocked_again(loom):
    await add(loom, "base")
    await add(loom, "top", depends_on=["base"])

    await finish(loom, "base")
    await logged(loom, "top", "task.unblocked")
    await loom.reopen("base")
    await logged(loom, "top", "task.blocked")

    assert await history(loom, "top") == ["created", "unblocked", "blocked"]


async def test_nested_projects_complete_and_reopen_with_their_tasks(loom):
    await plan(loom, "outer", "dropped")
    await plan(loom, "inner", "job", parent="outer")
    await add(loom, "after", depends_on=["outer"])
    await loom.cancel("dropped")

    await finish(loom, "job")
    await reaches(loom, "after", "pending")
    await loom.reopen("job")
    await reaches(loom, "after", "blocked")

    assert await history(loom, "outer") == ["created", "completed", "reopened"]


async def test_a_completed_project_reopens_for_a_new_task(loom):
    await plan(loom, "project", "job")
    await finish(loom, "job")
    await reaches(loom, "project", "completed")

    await add(loom, "more", project="project")

    assert (await reaches(loom, "project", "pending")).completed_at is None


async def test_a_project_stays_as_it_is_unless_its_tasks_are_done(loom):
    await plan(loom, "has-a-failure", "done", "broken")
    await plan(loom, "all-dropped", "dropped")
    await plan(loom, "cancelled", "early", "late")
    await plan(loom, "witness", "last")
    await finish(loom, "done")
    await fail(loom, "broken")
    await loom.cancel("dropped")
    await finish(loom, "early")
    await loom.cancel("cancelled")

    await finish(loom, "last")
    await reaches(loom, "witness", "completed")

    assert await listed(loom, kind="project", status="completed") == ["witness"]
