"""Who `taskloom mcp` acts as, and how it finds the server."""

import asyncio

from mcp.types import Implementation

from taskloom.connection import connection_file
from taskloom.tokens import Token
from taskloom_services.local.admin import write_connection
from tests.support import eventually
from tests.support.environment import clean_environment
from tests.support.mcp_agents import ids, over_stdio


async def test_siblings_get_slots_and_take_over_only_from_one_that_has_ended(launch, loom):
    claude = Implementation(name="claude-code", version="1")
    first, second = await asyncio.gather(launch(client_info=claude), launch("--client", "claude"))
    names = [(await each.call("get_context"))["you"] for each in (first, second)]
    assert names == ["claude-1", "claude-2"]
    task = (await loom.create("Fix login")).id
    await first.refused("FORBIDDEN", "update_task", task_id=task, status="cancelled")
    await first.call("claim_task", task_id=task, start=True, worktree_branch="fix")

    assert (await second.call("get_context"))["resumable"] == []
    await second.refused("TASK_ALREADY_CLAIMED", "claim_task", task_id=task, take_over=True)
    await second.refused("NOT_ASSIGNEE", "complete_task", task_id=task, summary="Mine")

    await first.close()
    assert ids((await second.call("get_context"))["resumable"]) == [task]
    taken = await second.call("claim_task", task_id=task, take_over=True)
    assert (taken["assignee"], taken["attempt"]) == ("claude-2", 2)
    assert taken["worktree_branch"] == "fix"

    manager = await launch("--client", "claude", "--role", "manager")
    assert (await manager.call("get_context"))["you"] == "claude-3"
    await manager.refused("TASK_ALREADY_CLAIMED", "claim_task", task_id=task, take_over=True)


async def test_a_process_that_lost_its_claim_cannot_finish_the_next_attempt(team, connect, loom):
    token = await team.token_for("ada")
    ada = await connect(over_stdio(team.env | {"TASKLOOM_TOKEN": token}))
    twin = await team.join("ada")
    task = (await loom.create("Fix login")).id
    assert (await ada.call("next_task"))["assignee"] == "ada"

    await loom.release(task)
    await twin.claim(task, start=True)

    await ada.refused("CLAIM_LOST", "complete_task", task_id=task, summary="Stale")
    await ada.refused("CLAIM_LOST", "update_task", task_id=task, status="completed")


async def test_an_agent_that_quits_while_it_waits_wins_nothing(launch, loom, claims_sent):
    ada = await launch()
    waiting = asyncio.create_task(ada.call("next_task", wait_seconds=50))
    await eventually(lambda: claims_sent)

    await ada.close()
    await asyncio.gather(waiting, return_exceptions=True)
    task = await loom.create("Late")

    assert (await loom.claim(task.id)).attempt == 1


async def test_tools_say_how_to_start_the_server_and_follow_it_when_it_moves(
    connect, own_stack, stack, tmp_path
):
    ada, first = await asyncio.gather(
        connect(over_stdio(clean_environment(TASKLOOM_HOME=tmp_path), folder=tmp_path)),
        own_stack("writer"),
    )
    assert len((await ada.client.list_tools()).tools) == 12
    assert "taskloom up" in (await ada.refused("UNAVAILABLE", "list_tasks"))["hint"]

    await first.start_process("rest", "auth", "reader", "gateway")
    write_connection(tmp_path, first.url, first.nats_url, Token.parse(first.token))
    assert (await ada.call("create_task", title="First"))["success"]

    await first.kill("nats")
    await first.kill("rest")
    assert "taskloom up" in (await ada.refused("UNAVAILABLE", "list_tasks"))["hint"]

    connection_file(tmp_path).write_bytes(connection_file(stack.home).read_bytes())
    assert (await ada.call("get_context"))["you"] == "mcp-1"


async def test_a_running_agent_whose_key_is_revoked_gets_no_other(launch, loom):
    agent = await launch()
    name = (await agent.call("get_context"))["you"]
    [key] = [each.key for each in await loom.list_keys() if each.actor == name]

    await loom.revoke_key(key)

    async def is_disconnected():
        await agent.refused("UNAUTHENTICATED", "get_context")
        return True

    for _ in range(3):  # The later calls reconnect.
        await eventually(is_disconnected)
    assert [each.key for each in await loom.list_keys() if each.actor == name] == [key]
