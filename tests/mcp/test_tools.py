"""What each tool maps to, and how it refuses."""

import asyncio
import json
from datetime import timedelta
from pathlib import Path

import pytest
from mcp.shared.exceptions import MCPError

from taskloom_services.gateway.mcp.tools import TOOLS
from tests.support import eventually
from tests.support.mcp_agents import ids


async def test_the_tool_list_is_small_and_marks_what_only_reads(ada):
    listed = await ada.client.list_tools()

    assert len(json.dumps(listed.model_dump(by_alias=True, exclude_none=True))) < 12_000
    assert {tool.name for tool in listed.tools if tool.annotations.read_only_hint} == {
        *("get_context", "get_task", "get_project_status", "list_tasks", "wait_for_task")
    }
    [listing] = [tool.input_schema for tool in listed.tools if tool.name == "list_tasks"]
    assert {"needs_review", "done", "todo", "all"} < set(listing["properties"]["status"]["enum"])
    assert "next_task" in ada.client.instructions


@pytest.mark.parametrize("name", TOOLS)
def test_a_tool_is_documented_with_its_arguments(name):
    manual = (Path(__file__).parents[2] / "docs" / "mcp.md").read_text().splitlines()
    [row] = [line for line in manual if line.startswith(f"| `{name}` |")]

    assert [each for each in TOOLS[name].model.model_fields if f"`{each}`" not in row] == []


async def test_create_task_stores_what_it_is_given(ada, loom):
    reply = await ada.call(
        "create_task",
        title="Fix login",
        type="code",
        due="2031-01-31",
        context_notes=["notes/a.md", "notes/b.md"],
        source="chat",
        parent_task="epic",
        risk_level="critical",
        review_required=False,
        reviewer=None,
    )

    task = await loom.get(reply["task"]["id"])
    assert (reply["task"]["type"], task.due.year, task.review_required) == ("code", 2031, True)
    assert task.context_notes == "notes/a.md\nnotes/b.md"
    assert task.metadata == {"source": "chat", "parent_task": "epic", "risk_level": "critical"}


async def test_a_task_is_created_with_its_assignment_or_not_at_all(ada, boss, loom):
    refused = await ada.refused("FORBIDDEN", "create_task", title="Mine", assignee="ada")
    assert "--role manager" in refused["hint"]
    await boss.refused("ACTOR_NOT_FOUND", "create_task", title="Lost", assignee="nobody")
    plan = [{"title": "A", "assignee": "ada", "review_required": False}]
    await ada.refused("FORBIDDEN", "create_project", title="Plan", tasks=plan)
    assert (await loom.list()).total == 0

    await boss.call("create_task", title="Hers", assignee="ada")
    await boss.call("create_project", title="Plan", tasks=plan)

    tasks = (await loom.list(assignee="ada")).tasks
    assert [(each.assigned_to, each.review_required) for each in tasks] == [
        ("ada", True),
        ("ada", False),
    ]


async def test_a_failed_task_is_retried_after_its_own_delay(ada, loom):
    await ada.call("create_task", title="Flaky", max_retries=1, retry_delay_minutes=90)
    task_id = (await ada.call("next_task"))["task_id"]

    reply = await ada.call("complete_task", task_id=task_id, summary="Broke", status="failed")

    task = await loom.get(task_id)
    assert task.retry_at - task.completed_at == timedelta(minutes=90)
    assert reply["retry_at"]


async def test_create_project_appends_tasks_that_wait_for_existing_ones(ada, loom):
    plan = await ada.call("create_project", title="Plan", priority="high", tasks=[{"title": "A"}])
    first = ids(plan["tasks"])

    more = await ada.call(
        "create_project",
        project_id=plan["project"]["id"],
        tasks=[{"title": "B", "depends_on_existing": first}],
    )

    assert (plan["mode"], more["mode"]) == ("create", "append")
    assert (more["tasks"][0]["status"], more["tasks"][0]["depends_on"]) == ("blocked", first)
    assert (await loom.get(first[0])).priority == "high"


async def test_list_tasks_applies_each_filter(ada, loom):
    nested = [{"id": "sub", "title": "Sub", "kind": "project"}]
    await loom.create_project(
        "P", [*nested, {"id": "in", "title": "In", "project": "sub"}], task="p"
    )
    await loom.create("Urgent", task="urgent", priority="critical", kind="code", tags=["x"])
    await loom.create("Held", task="held")
    await loom.create("Gone", task="gone")
    await loom.cancel("gone")
    await ada.call("claim_task", task_id="held")

    for filters, expected in [
        ({"status": "all", "priority": "all", "type": "all"}, "p sub in urgent held"),
        ({"include_completed": True}, "p sub in urgent held gone"),
        ({"status": "cancelled"}, "gone"),
        ({"status": "needs_review"}, ""),
        ({"priority": "critical", "type": "code", "tags": ["x"], "search": "urg"}, "urgent"),
        ({"assignee": "ada"}, "held"),
        ({"project": "p"}, "sub in"),
        ({"exclude_projects": ["p", "unknown"]}, "urgent held"),
        ({"exclude_projects": ["p"], "unassigned_only": True}, "urgent"),
        ({"ready": True}, "urgent in"),
    ]:
        assert ids((await ada.call("list_tasks", **filters))["tasks"]) == expected.split(), filters


async def test_a_list_that_is_newest_first_is_paged_in_that_order(loom):
    for name, priority in [("a", "high"), ("b", "low"), ("c", "high")]:
        await loom.create(name, task=name, priority=priority)

    for filters, expected in [({}, "cba"), ({"ready": True}, "cab")]:
        seen, cursor = "", None
        for _ in expected:
            page = await loom.list(newest_first=True, limit=1, cursor=cursor, **filters)
            seen, cursor = seen + page.tasks[0].id, page.cursor
        assert (seen, cursor) == (expected, None)


async def test_the_assignee_of_a_claim_is_only_a_label(ada, loom):
    await loom.create("Fix login", task="a")

    claim = await ada.call("claim_task", task_id="a", assignee="admin", worktree_path="trees/a")

    assert (claim["assignee"], claim["label"], claim["status"]) == ("ada", "admin", "claimed")
    [row] = (await ada.call("get_context"))["active_work"]
    assert row["claim"] == {"label": "admin", "worktree_path": "trees/a"}


async def test_update_task_is_all_or_nothing(ada, boss, loom):
    await loom.create("Fix login", task="a")
    await ada.call("claim_task", task_id="a")

    await ada.refused(
        "INVALID_TRANSITION", "update_task", task_id="a", priority="low", status="done"
    )
    assert (await loom.get("a")).priority == "medium"

    reply = await ada.call("update_task", task_id="a", status="in_progress", log_entry="Begun")
    assert (reply["changes"], reply["current_status"]) == (["log_entry", "status"], "in_progress")
    await ada.call("update_task", task_id="a", status="blocked", log_entry="Needs a password")
    [why] = (await boss.call("get_task", task_id="a"))["why"]
    assert why["fix"] == 'update_task(task_id="a", status="pending")'
    await boss.call("update_task", task_id="a", status="pending", assignee="boss")
    assert (await loom.get("a")).assigned_to == "boss"
    await boss.call("update_task", task_id="a", assignee="")
    assert (await loom.get("a")).assigned_to is None


async def test_completing_is_never_taken_for_a_review(ada, boss, loom):
    await loom.create("Fix login", task="a", review_required=True)
    await boss.call("next_task")
    await boss.call("complete_task", task_id="a", summary="Done", deliverables=["login.py"])

    await boss.refused("INVALID_TRANSITION", "complete_task", task_id="a", summary="Really")
    await boss.refused("SELF_REVIEW", "review_task", task_id="a", action="approve")
    await ada.refused("FORBIDDEN", "review_task", task_id="a", action="approve")
    assert (await ada.call("get_task", task_id="a"))["task"]["deliverables"] == ["login.py"]
    cancelled = await boss.call("complete_task", task_id="a", summary="No", status="cancelled")
    assert cancelled["status"] == "cancelled"


async def test_taking_over_ones_own_task_outdates_the_earlier_attempt(ada, loom):
    await loom.create("Fix login", task="a")
    await ada.call("next_task")

    assert (await ada.call("claim_task", task_id="a", take_over=True))["attempt"] == 2
    await ada.refused("CLAIM_LOST", "complete_task", task_id="a", summary="Stale", attempt=1)


async def test_waits_end_when_there_is_something_to_tell(ada, boss, loom, claims_sent):
    assert (await ada.call("next_task"))["task_id"] is None
    claiming = asyncio.create_task(ada.call("next_task", wait_seconds=50, type="code"))
    await eventually(lambda: len(claims_sent) > 1)
    await loom.create("Other kind")
    await loom.create("Fix login", task="a", kind="code")
    assert (await claiming)["task_id"] == "a"

    assert (await boss.call("wait_for_task", task_id="a", wait_seconds=0))["timed_out"]
    waiting = asyncio.create_task(boss.call("wait_for_task", task_id="a"))
    await ada.call("complete_task", task_id="a", summary="Fixed it")
    assert "Fixed it" in (await waiting)["brief"]


async def test_overviews_sort_a_projects_tasks_by_what_they_need(ada, loom):
    tasks = [{"id": name, "title": name} for name in ("done", "broken", "busy")]
    tasks.append({"id": "stuck", "title": "Stuck", "depends_on": ["broken"]})
    await loom.create_project("P", tasks, task="p")
    await loom.create_project("Elsewhere", [{"id": "out", "title": "Out"}], task="q")
    for name in ("done", "broken", "busy", "out"):
        await ada.call("claim_task", task_id=name)
    await ada.call("complete_task", task_id="done", summary="Yes")
    await ada.call("complete_task", task_id="broken", summary="No", status="failed")

    context = await ada.call("get_context", project_id="p")
    status = await ada.call("get_project_status", project_id="p")

    sections = ("active_projects", "active_work", "blockers", "failures", "recent_completions")
    assert [ids(context[each]) for each in sections] == [
        [name] for name in ("p", "busy", "stuck", "broken", "done")
    ]
    assert (await ada.call("get_context", hours=1e-9))["recent_completions"] == []
    assert status["active_agents"] == [{"agent": "ada", "tasks": ["busy"]}]
    assert (ids(status["blockers"]), ids(status["stuck"])) == (["stuck"], ["stuck"])
    assert status["held_up"] == {"broken": 1}


async def test_bad_calls_get_a_typed_refusal_that_says_what_to_do(ada, loom):
    await loom.create("First", task="a")
    await loom.create("Second", task="b", depends_on=["a"])
    invalid, task = "INVALID_COMMAND", {"task_id": "a"}

    for code, tool, arguments, words in [
        (invalid, "claim_tasks", {}, "Did you mean claim_task?"),
        (invalid, "x" * 50_000, {}, "get_context"),
        (invalid, "create_task", {}, "`title` is missing"),
        (invalid, "create_task", {"title": "A", "priorty": "low"}, "Did you mean `priority`?"),
        (invalid, "create_task", {"title": "A", "kind": "code"}, "Use `type`"),
        (invalid, "create_task", {"title": "A", "assigned_to": "ada"}, "Use `assignee`"),
        (invalid, "create_task", {"title": "A", "id": "mine"}, "take no chosen id"),
        (invalid, "create_task", {"title": "A", "metadata": {}}, "The fields are"),
        (invalid, "create_project", {"tasks": [{"title": "A", "kind": "code"}]}, "Use `type`"),
        (invalid, "get_task", task | {"id": "a"}, "Use `task_id`"),
        (invalid, "create_task", {"title": "A", "due": "soon"}, "2027-01-31"),
        (invalid, "create_task", {"title": "A\0"}, "NUL"),
        ("LIMIT_EXCEEDED", "create_task", {"title": "x" * 501}, "500"),
        (invalid, "create_project", {"tasks": []}, "`project_id`"),
        (invalid, "create_project", {"tasks": [{"title": "A", "typ": "code"}]}, "mean `type`?"),
        (invalid, "list_tasks", {"status": "open"}, "pending"),
        (invalid, "update_task", task, "changes nothing"),
        (invalid, "review_task", task | {"action": "reject"}, "`feedback` is missing"),
        (invalid, "next_task", {"wait_seconds": 301}, "300"),
        ("TASK_NOT_FOUND", "get_task", {"task_id": "z"}, "list_tasks()"),
        ("TASK_BLOCKED", "claim_task", {"task_id": "b"}, 'get_task(task_id="b")'),
        ("INVALID_TRANSITION", "complete_task", task | {"summary": "Done"}, "claim"),
        ("PROJECT_NOT_FOUND", "get_context", {"project_id": "z"}, 'list_tasks(type="project")'),
        ("NOT_A_PROJECT", "get_project_status", {"project_id": "a"}, "not a project"),
        (
            "INVALID_DEPENDENCY_INDEX",
            "create_project",
            {"title": "P", "tasks": [{"title": "A", "depends_on_indices": [1]}]},
            "tasks[0]",
        ),
    ]:
        refusal = await ada.refused(code, tool, **arguments)
        assert words in f"{refusal['message']} {refusal['hint']}", refusal


async def test_the_board_and_a_task_are_resources(ada, loom):
    await loom.create("Fix login", task="a")
    [board] = (await ada.client.list_resources()).resources
    [task] = (await ada.client.list_resource_templates()).resource_templates

    async def read(uri):
        return json.loads((await ada.client.read_resource(uri)).contents[0].text)

    assert (await read(board.uri))["counts"]["pending"] == 1
    assert (await read(task.uri_template.format(task_id="a")))["task"]["title"] == "Fix login"
    for uri in ("taskloom://tasks/z", "taskloom://tasks/", "taskloom://nothing"):
        with pytest.raises(MCPError) as refused:
            await read(uri)
        assert refused.value.error.data["hint"]
