"""Getting a task to work on."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Final

import anyio
from msgspec import convert
from pydantic import Field

from taskloom import claiming, fields
from taskloom.errors import Refusal, TaskAlreadyClaimed
from taskloom.lifecycle import WORKING, Kind, Status
from taskloom.link import Json, result_of
from taskloom.task import Task
from taskloom_services.gateway.mcp import views
from taskloom_services.gateway.mcp.agent import Agent, outcome
from taskloom_services.gateway.mcp.tool import Arguments, TaskArguments

WITHDRAWAL_SECONDS: Final = 5


class Claim(TaskArguments):
    assignee: fields.Title | None = None
    """A label to show. Your key decides who you are."""
    worktree_branch: fields.Title | None = None
    worktree_path: fields.Title | None = None
    start: bool = False
    """Also mark it in_progress."""
    take_over: bool = False
    """Resume, as a new attempt, a task that get_context lists as `resumable`."""


class Next(Arguments):
    project: fields.Reference | None = None
    type: Kind | None = None
    tags: fields.Tags = Field(default_factory=list)
    wait_seconds: fields.WaitSeconds = 0
    """Wait this long for one, at most 300."""


async def claim_task(agent: Agent, arguments: Claim) -> Json:
    """Claim one pending task before you work on it, and get its brief. Of racing agents only one
    wins: if you are refused, do not work on it.
    """
    labels = arguments.given("worktree_branch", "worktree_path", label="assignee")
    if arguments.take_over:
        labels = await _free(agent, arguments.task_id) | labels
    claim = agent.request(
        "task.claim", task=arguments.task_id, start=arguments.start, labels=labels
    )
    async with _undone_if_abandoned(agent, claim):
        reply = await agent.link.command(claiming.with_deadline(agent.link, claim))
        try:
            task = outcome(result_of(reply))
        except TaskAlreadyClaimed as refusal:
            if refusal.details["holder"] == await agent.name():
                raise _already_yours(refusal) from None
            raise
        return await _claimed(agent, task)


async def next_task(agent: Agent, arguments: Next) -> Json:
    """Claim and start the best ready task, by priority then age, and get its brief. The usual way
    to get work. `task_id` is null if none is ready.
    """
    filters = arguments.given("project", "tags", "wait_seconds", kind="type")
    claim = agent.request("task.claim_next", start=True, **filters)
    async with _undone_if_abandoned(agent, claim):
        for task in _won(await claiming.claim_next(agent.link, claim)):
            return await _claimed(agent, task)
    hint = "No task is ready. Call again with `wait_seconds`, or see what blocks in get_context."
    return {"success": True, "task_id": None, "hint": hint}


async def _free(agent: Agent, task_id: str) -> dict[str, str]:
    """End the claim of this agent or a departed sibling, and return the labels that it had.

    Anybody else's stays, and the claim that follows is refused as usual.
    """
    task = outcome(await agent.query("task.get", task=task_id))
    if task.holder is None or task.status not in WORKING:
        return {}
    name = await agent.name()
    reason = f"Handed over to {name}."
    release = {"task": task.id, "attempt": task.attempt, "hand_to": name, "reason": reason}
    if task.holder == name:
        await agent.command("task.release", **release)
    elif agent.siblings:
        await agent.siblings.release(task.holder, release)
    return task.claim_labels


def _already_yours(refusal: TaskAlreadyClaimed) -> TaskAlreadyClaimed:
    task_id, holder = refusal.details["task"], refusal.details["holder"]
    if refusal.details["status"] == Status.IN_REVIEW:
        hint = "It waits for somebody else's review. Take another task with next_task()."
    else:
        hint = (
            f'Carry on without claiming: get_task(task_id="{task_id}") has the brief, and '
            "complete_task ends it. But if another agent that shares your key claimed it, leave it."
        )
    return TaskAlreadyClaimed(f"You ({holder}) already hold {task_id}.", hint, **refusal.details)


async def _claimed(agent: Agent, task: Task) -> Json:
    agent.claims.begin(task.id, task.attempt)
    try:
        brief = await views.brief(agent, task.id)
    except Refusal as refusal:  # The claim stands, so this must not read as its refusal.
        brief = f"The task is yours. Read its brief with get_task. {refusal.message}"
    return {
        "success": True,
        "task_id": task.id,
        "title": task.title,
        "assignee": task.assignee,
        **task.claim_labels,
        "status": task.status,
        "claimed_at": task.claimed_at,
        "attempt": task.attempt,
        "brief": brief,
    }


@contextlib.asynccontextmanager
async def _undone_if_abandoned(agent: Agent, claim: Json) -> AsyncIterator[None]:
    """A caller that has left never learns what it won, so that goes back to the pool."""
    try:
        yield
    except asyncio.CancelledError:
        with anyio.move_on_after(WITHDRAWAL_SECONDS, shield=True), contextlib.suppress(Refusal):
            for task in _won(await claiming.take_back(agent.link, claim)):
                await agent.command("task.release", task=task.id, attempt=task.attempt)
                agent.claims.end(task.id)
        raise


def _won(reply: Json) -> list[Task]:
    result = result_of(reply)
    return convert(result["tasks"] if "tasks" in result else [result["task"]], list[Task])
