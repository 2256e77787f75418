"""A team's whole day, through the official client."""

import asyncio

import pytest

from tests.support import eventually
from tests.support.mcp_agents import ids


@pytest.fixture(params=["stdio", "http"])
def start(request, join, launch):
    async def start_agent(name, role="worker", **options):
        if request.param == "http":
            return await join(name, role, **options)
        return await launch("--client", name, "--role", role, **options)

    return start_agent


async def test_agents_plan_race_retry_review_and_resume(start):
    boss, *racers = await asyncio.gather(
        start("boss", "manager"), start("ada"), start("lin", mode="legacy")
    )
    plan = await boss.call(
        "create_project",
        title="Login",
        tasks=[
            {"title": "Schema", "acceptance_criteria": ["Migrates cleanly"]},
            {"title": "API", "depends_on_indices": [0], "risk_level": "high"},
        ],
    )
    schema, api = ids(plan["tasks"])
    assert plan["summary"] == {"total": 2, "ready": 1, "blocked": 1}

    claims = await asyncio.gather(*(each.reply("claim_task", task_id=schema) for each in racers))
    assert {claim.get("error") for claim in claims} == {None, "TASK_ALREADY_CLAIMED"}
    winner, loser = racers if "brief" in claims[0] else reversed(racers)
    await loser.refused("NOT_ASSIGNEE", "update_task", task_id=schema, status="in_progress")

    failed = await winner.call(
        "complete_task", task_id=schema, summary="Tried", status="failed", error_reason="No disk"
    )
    assert (failed["status"], failed["stuck_tasks"]) == ("failed", [api])
    await loser.call("update_task", task_id=schema, status="pending")
    second = await loser.call("next_task")
    assert (second["task_id"], second["attempt"]) == (schema, 2)
    assert "No disk" in second["brief"]
    assert "Migrates cleanly" in second["brief"]
    done = await loser.call("complete_task", task_id=schema, summary="Three tables")
    assert done["unblocked_tasks"] == [api]

    ada = racers[0]
    assert "Three tables" in (await ada.call("next_task"))["brief"]
    assert (await ada.call("complete_task", task_id=api, summary="Routes"))["review_redirected"]
    assert ids((await boss.call("get_context"))["needs_review"]) == [api]
    await boss.call("review_task", task_id=api, action="request_changes", feedback="Add paging")

    await ada.close()
    ada = await start("ada")
    assert ids((await ada.call("get_context"))["your_tasks"]) == [api]
    assert "Add paging" in (await ada.call("get_task", task_id=api))["brief"]
    assert (await ada.call("complete_task", task_id=api, summary="Paged"))["status"] == "in_review"
    assert (await boss.call("review_task", task_id=api, action="approve"))["status"] == "completed"

    status = await boss.call("get_project_status", project_id=plan["project"]["id"])
    assert status["progress"] == {"completed": 2, "total": 2, "percent": 100, "all_done": True}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_cancelled_next_task_wins_nothing(start, mode, loom, claims_sent):
    ada = await start("ada", mode=mode)
    waiting = asyncio.create_task(ada.call("next_task", wait_seconds=50))
    await eventually(lambda: claims_sent)

    waiting.cancel()
    await eventually(lambda: any(claim["deadline"] < "2001" for claim in claims_sent))
    task = await loom.create("Late")

    assert (await ada.call("claim_task", task_id=task.id))["attempt"] == 1
