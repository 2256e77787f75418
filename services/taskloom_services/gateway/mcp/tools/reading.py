"""Reading one task, now or once it has moved."""

import asyncio
from typing import Final, Literal

from msgspec import convert
from pydantic import Field

from taskloom import fields
from taskloom.link import Json
from taskloom.results import Cause, CauseKind, Explanation, NotePage
from taskloom.wire import to_json
from taskloom_services.gateway.mcp import views
from taskloom_services.gateway.mcp.agent import Agent, outcome
from taskloom_services.gateway.mcp.fitting import REPLY_BYTES, largest_fitting
from taskloom_services.gateway.mcp.tool import TaskArguments, ToolStatus

NOTES_AT_ONCE: Final = 100


class Reading(TaskArguments):
    part: Literal["fields", "notes"] | None = None
    """Read this in full instead, in pages from `offset`."""
    offset: fields.Counter = 0


class Waiting(TaskArguments):
    status: fields.Several[ToolStatus] = Field(default_factory=list)
    wait_seconds: fields.WaitSeconds = 30


async def get_task(agent: Agent, arguments: Reading) -> Json:
    """Read a task: its brief (description, notes, failures, review feedback, results of its
    dependencies) and `why` it is not moving, with the fix.
    """
    task_id, offset = arguments.task_id, arguments.offset
    if arguments.part == "notes":
        return _page(await _notes(agent, task_id, offset + REPLY_BYTES), offset)
    if arguments.part == "fields":
        document = (await agent.query("task.get", task=task_id))["task"]
        return _page(to_json(document).decode(), offset)
    explained, brief = await asyncio.gather(
        agent.query("task.why", task=task_id), views.brief(agent, task_id)
    )
    why = convert(explained, Explanation)
    task = why.task
    return {
        "task": views.row(task)
        | views.present(
            attempt=task.attempt,
            depends_on=task.depends_on,
            review_required=task.review_required,
            reviewer=task.reviewer,
            deliverables=task.deliverables,
        ),
        "brief": brief,
        "why": await asyncio.gather(*(_cause(agent, each) for each in why.causes)),
        **views.present(more_causes=why.omitted),
    }


async def wait_for_task(agent: Agent, arguments: Waiting) -> Json:
    """Wait, instead of polling, until a task has one of `status` (default: completed, failed or
    cancelled). After `timed_out`, call again.
    """
    result = await agent.query(
        "task.wait",
        task=arguments.task_id,
        wait_seconds=arguments.wait_seconds,
        **views.present(status=arguments.status),
    )
    task = outcome(result)
    reply = {"task_id": task.id, "status": task.status, "timed_out": result["timed_out"]}
    return reply if result["timed_out"] else reply | {"brief": await views.brief(agent, task.id)}


async def _cause(agent: Agent, cause: Cause) -> Json:
    """Offered a fix, an agent would lift its own unanswered question, or approve its own work."""
    shown = views.cause(cause)
    if cause.kind in (CauseKind.HOLD, CauseKind.REVIEW):
        task = outcome(await agent.query("task.get", task=cause.task))
        if await agent.name() in (task.assignee, task.hold_by):
            shown.pop("fix", None)
            shown["waiting_for"] = views.waiting_for(task)
            shown["hint"] = "Leave it as it is, and take other work with next_task()."
    return shown


async def _notes(agent: Agent, task_id: str, characters: int) -> str:
    """The notes as one text, read until it has this many characters."""
    text, after = "", 0
    while True:
        result = await agent.query("note.list", task=task_id, after=after, limit=NOTES_AT_ONCE)
        page = convert(result, NotePage)
        text += "".join(
            f"## {note.kind} by {note.actor}, attempt {note.attempt}\n{note.text}\n\n"
            for note in page.notes
        )
        if not page.more or len(text) > characters:
            return text
        after = page.notes[-1].seq


def _page(text: str, offset: int) -> Json:
    def reply(length: int) -> Json:
        end = offset + length
        more = {"next_offset": end, "omitted": "There is more: call again with that `offset`."}
        return {"text": text[offset:end]} | (more if end < len(text) else {})

    return reply(largest_fitting(reply, REPLY_BYTES))
