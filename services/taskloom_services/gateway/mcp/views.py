"""Tasks as tools show them: short, and under the names that agents' prompts use."""

from typing import Any, Final

from taskloom import limits
from taskloom.lifecycle import Status
from taskloom.link import Json
from taskloom.results import Cause, TaskPage
from taskloom.task import Task
from taskloom_services.gateway.mcp import hints
from taskloom_services.gateway.mcp.agent import Agent

BRIEF_BYTES: Final = 6 * limits.KIB


def present(**facts: Any) -> Json:
    """Only what has something to say."""
    return {name: fact for name, fact in facts.items() if fact}


def row(task: Task) -> Json:
    return present(
        id=task.id,
        title=task.title,
        status=task.status,
        priority=task.priority,
        type=task.kind,
        assignee=task.assignee,
        claim=task.holder and task.claim_labels,
        project=task.project,
        blocked_by=task.blocked_by,
        hold=task.hold,
        due=task.due,
        tags=task.tags,
    )


def rows(page: TaskPage) -> list[Json]:
    return [row(task) for task in page.tasks]


def waiting_for(task: Task) -> str:
    """Who has to act on a task that is blocked or in review, before its assignee can."""
    if task.status is Status.IN_REVIEW:
        return f"a review by {task.reviewer or 'a manager'}"
    return "its dependencies" if task.hold is None else "a person to answer and lift the hold"


def cause(why: Cause) -> Json:
    fix = why.command and hints.as_tool_call(why.command)
    return present(id=why.task, kind=why.kind, message=why.message, fix=fix)


async def brief(agent: Agent, task_id: str) -> str:
    result = await agent.query("task.brief", task=task_id, size=BRIEF_BYTES)
    text: str = result["text"]
    for advice in result["omitted"]:
        text = text.replace(advice, hints.reworded(advice))
    return text
