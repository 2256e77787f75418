"""`task.why`, `project.status` and `work.outlook`."""

from taskloom.results import Outlook
from taskloom_services.reader.why import CAUSES_SHOWN
from tests.support.steps import add, fail, finish, logged, plan


async def causes(loom, task):
    return [(cause.kind, cause.task) for cause in (await loom.why(task)).causes]


async def test_why_finds_the_root_cause_and_the_command_that_fixes_it(loom):
    await add(loom, "root")
    await add(loom, "left", "right", depends_on=["root"])
    await add(loom, "top", depends_on=["left", "right"])
    await fail(loom, "root", "No disk")

    [cause] = (await loom.why("top")).causes

    assert (cause.message, cause.command) == ("root failed: No disk", "taskloom retry root")


async def test_why_tells_every_kind_of_cause_the_most_pressing_first(loom):
    kinds = ["failed", "cancelled", "hold", "review", "overdue", "empty_project", "assigned"]
    kinds += ["ready", "scheduled", "retrying", "working"]
    await loom.configure(retry_backoff_seconds=3600)
    await add(loom, "working", "ready", "assigned", "review", "hold", "cancelled", "failed", "done")
    await add(loom, "retrying", max_retries=1)
    await add(loom, "scheduled", scheduled_at="2999-01-01")
    await add(loom, "overdue", timeout_minutes=0.0001)
    await add(loom, "empty_project", kind="project")
    await add(loom, "top", depends_on=[*kinds, "done"])
    await finish(loom, "done")
    await fail(loom, "failed")
    await fail(loom, "retrying")
    await loom.cancel("cancelled")
    await loom.block("hold", "Ask first")
    await loom.assign("assigned", "admin")
    for task in ("working", "overdue", "review"):
        await loom.claim(task, start=True)
    await loom.submit("review")
    await logged(loom, "overdue", "task.overdue")

    assert await causes(loom, "top") == [(kind, kind) for kind in kinds]
    assert await causes(loom, "done") == []


async def test_why_looks_through_projects(loom):
    await plan(loom, "design", "sketch", "done")
    await plan(loom, "build", "code", depends_on=["design"])
    await finish(loom, "done")

    assert await causes(loom, "code") == await causes(loom, "build") == [("ready", "sketch")]


async def test_why_counts_the_causes_that_it_leaves_out_and_keeps_the_pressing_one(loom):
    await plan(loom, "project", *(f"t{n}" for n in range(CAUSES_SHOWN + 2)), "broken")
    await fail(loom, "broken")

    explanation = await loom.why("project")

    assert (len(explanation.causes), explanation.omitted) == (CAUSES_SHOWN, 3)
    assert explanation.causes[0].task == "broken"


async def test_a_projects_status_sums_up_its_nested_tasks(team, loom):
    ada = await team.join("ada")
    await plan(
        loom,
        "outer",
        *("done", "dropped", "broken"),
        {"id": "stuck", "depends_on": ["broken"]},
        {"id": "inner", "kind": "project"},
        {"id": "slow", "project": "inner", "timeout_minutes": 0.0001},
        {"id": "next", "project": "inner", "depends_on": ["slow"]},
        {"id": "last", "depends_on": ["inner"]},
    )
    await finish(loom, "done")
    await loom.cancel("dropped")
    await fail(loom, "broken")
    await ada.claim("slow")
    await logged(loom, "slow", "task.overdue")

    status = await loom.project_status("outer")

    assert (status.total, status.counts["blocked"], status.percent) == (7, 3, 16.6)
    assert status.working == {"ada": ["slow"]}
    assert {each.task: each.blocked_by for each in status.blocked} == {
        "stuck": ["broken"],
        "next": ["slow"],
        "last": ["inner"],
    }
    assert [(c.task, c.command) for c in status.stuck] == [("stuck", "taskloom retry broken")]
    assert [cause.task for cause in status.overdue] == ["slow"]
    assert status.critical_path == ["slow", "next", "last"]


async def test_an_empty_project_has_a_status(loom):
    await plan(loom, "empty")

    status = await loom.project_status("empty")

    assert (status.total, status.percent, status.critical_path) == (0, 0, [])


async def test_the_outlook_follows_whether_running_work_can_free_more(loom):
    await add(loom, "first")
    await add(loom, "second", depends_on=["first"])
    assert await loom.outlook() == Outlook(ready=1, upcoming=False)

    await loom.claim("first", start=True)
    assert await loom.outlook() == Outlook(ready=0, upcoming=True)
    assert await loom.outlook(tags=["other"]) == Outlook(ready=0, upcoming=False)

    await loom.submit("first")
    assert await loom.outlook() == Outlook(ready=0, upcoming=False)


async def test_the_outlook_leaves_out_what_needs_somebody_else(team, loom):
    await team.join("ada")
    await add(loom, "running", "broken", "hers")
    await add(loom, "on-hold", depends_on=["running"])
    await add(loom, "stuck", depends_on=["running", "broken"])
    await loom.assign("hers", "ada")
    await loom.block("on-hold", "Ask first")
    await fail(loom, "broken")
    await loom.claim("running")

    assert await loom.outlook() == Outlook(ready=0, upcoming=False)


async def test_the_outlook_counts_on_an_automatic_retry(loom):
    await loom.configure(retry_backoff_seconds=3600)
    await add(loom, "flaky", max_retries=1)
    await fail(loom, "flaky")

    assert await loom.outlook() == Outlook(ready=0, upcoming=True)


async def test_a_projects_status_counts_what_each_failure_holds_up_at_any_depth(loom):
    await add(loom, "outside")
    await plan(
        loom,
        "project",
        "harmless",
        {"id": "nested", "kind": "project"},
        {"id": "inner", "project": "nested"},
        {"id": "after", "depends_on": ["nested"]},
        {"id": "left", "depends_on": ["outside"]},
        {"id": "right", "depends_on": ["outside"]},
        {"id": "last", "depends_on": ["left", "right", "after"]},
    )
    for task in ("outside", "harmless", "inner"):
        await fail(loom, task)

    status = await loom.project_status("project")

    assert [cause.task for cause in status.stuck] == ["left", "right"]
    assert list(status.held_up.items()) == [("outside", 3), ("inner", 2)]
