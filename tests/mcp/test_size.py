"""No reply overflows a model's context. `Agent.reply` checks the size of each."""

import json

from tests.support.mcp_agents import REPLY_LIMIT, ids

AWKWARD = '语"\\\n\x01'


async def test_every_reply_is_under_the_cap_with_five_thousand_tasks(boss):
    tasks = [{"title": f"Task {number} {'long ' * 20}"} for number in range(5000)]
    for task in tasks[1:4000]:
        task["depends_on_indices"] = [0]
    plan = await boss.call("create_project", title="Big", tasks=tasks)
    project, first = plan["project"]["id"], plan["tasks"][0]["id"]

    replies = [
        plan,
        await boss.call("list_tasks", limit=5000),
        await boss.call("get_context"),
        await boss.call("get_project_status", project_id=project),
    ]
    await boss.call("get_task", task_id=project)
    await boss.call("claim_task", task_id=first)
    replies.append(await boss.call("complete_task", task_id=first, summary="Done"))
    board = await boss.client.read_resource("taskloom://board")

    assert all("list_tasks" in reply["omitted"] or reply["cursor"] for reply in replies)
    assert "of 3999" in replies[-1]["omitted"]
    assert (plan["summary"]["total"], replies[1]["total"]) == (5000, 5001)
    assert len(board.model_dump_json()) < REPLY_LIMIT


async def test_pages_that_are_cut_short_skip_and_repeat_nothing(ada, loom):
    plan = await loom.create_project("P", [{"title": "语" * 500} for _ in range(30)])
    seen, cursor = [], None

    while not seen or cursor:
        page = await ada.call("list_tasks", project=plan.project.id, cursor=cursor)
        assert page["returned"] == len(page["tasks"]) < 30
        seen, cursor = seen + ids(page["tasks"]), page.get("cursor")

    assert seen == [task.id for task in plan.tasks]


async def test_a_huge_task_is_shortened_and_can_be_read_in_full(ada, loom):
    text = AWKWARD * 3000
    tags = [f"{number}{'语' * 90}" for number in range(500)]
    await loom.create(AWKWARD * 99 + ".", task="a", description=text, tags=tags)
    await loom.note("a", text)

    async def read(part):
        whole, offset = "", 0
        while offset is not None:
            page = await ada.call("get_task", task_id="a", part=part, offset=offset)
            whole, offset = whole + page["text"], page.get("next_offset")
        return whole

    assert "get_task(" in json.dumps(await ada.call("next_task"))
    assert "omitted" in await ada.call("get_task", task_id="a")
    assert (await ada.call("list_tasks"))["returned"] == 1
    assert json.loads(await read("fields"))["description"] == text
    assert text in await read("notes")
