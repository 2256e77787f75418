"""Summing up a project, or all that an agent should know when it starts."""

import asyncio
from datetime import UTC, datetime, timedelta
from typing import Annotated, Final

from msgspec import convert
from pydantic import Field

from taskloom import fields
from taskloom.lifecycle import OPEN, WORKING, Kind, Status
from taskloom.link import Json
from taskloom.results import ProjectStatus
from taskloom.task import Task
from taskloom_services.gateway.mcp import views
from taskloom_services.gateway.mcp.agent import Agent, outcome
from taskloom_services.gateway.mcp.tool import Arguments

SECTION_ROWS: Final = 10
PROJECT_ROWS: Final = 50
LONGEST_HOURS: Final = 24 * 366

#: What to do about each of these sections, if it lists anything.
_ADVICE: Final = {
    "your_tasks": "Carry on with `your_tasks`, claiming a pending one: get_task has each brief.",
    "resumable": (
        "Take one of `resumable`, whose agent has ended, with claim_task(task_id, take_over=true)."
    ),
    "waiting_on_others": (
        "Leave `waiting_on_others` as they are: somebody else acts next, and you can take other "
        "work with next_task meanwhile."
    ),
}


class Context(Arguments):
    project_id: fields.Reference | None = None
    hours: Annotated[float, Field(gt=0, le=LONGEST_HOURS)] = 48
    """How far back completions go."""


class Project(Arguments):
    project_id: fields.Reference


async def get_context(agent: Agent, arguments: Context) -> Json:
    """Call this first, and after a restart: who you are, the tasks that you hold or can resume,
    and what is active, in review, blocked, failed or lately completed.
    """
    name = await agent.name()
    since = datetime.now(UTC) - timedelta(hours=arguments.hours)
    sections: dict[str, Json] = {
        "your_tasks": {"assignee": name, "status": [Status.PENDING, *sorted(WORKING)]},
        "waiting_on_others": {"assignee": name, "status": [Status.BLOCKED, Status.IN_REVIEW]},
        "active_projects": {"kind": Kind.PROJECT, "status": sorted(OPEN)},
        "active_work": {"status": sorted(WORKING)},
        "needs_review": {"status": Status.IN_REVIEW},
        "blockers": {"status": Status.BLOCKED},
        "failures": {"status": Status.FAILED, "newest_first": True},
        "recent_completions": {
            "status": Status.COMPLETED,
            "completed_since": since,
            "newest_first": True,
        },
    }
    departed = agent.siblings.departed() if agent.siblings else ()
    left_behind = [{"assignee": each, "status": sorted(WORKING)} for each in departed]
    scope = {"limit": SECTION_ROWS, **arguments.given(project="project_id")}
    pages = await asyncio.gather(
        *(agent.tasks(**scope, **filters) for filters in (*sections.values(), *left_behind))
    )
    named, abandoned = dict(zip(sections, pages, strict=False)), pages[len(sections) :]
    lists = {section: page.tasks for section, page in named.items()}
    lists["resumable"] = [task for page in abandoned for task in page.tasks]
    totals = {section: page.total for section, page in named.items()}
    totals["resumable"] = sum(page.total for page in abandoned)
    if arguments.project_id:  # A list of a project holds only what is in it.
        project = outcome(await agent.query("task.get", task=arguments.project_id))
        lists["active_projects"].insert(0, project)
        totals["active_projects"] += 1
    is_partial = any(totals[section] > len(tasks) for section, tasks in lists.items())
    rows = {section: [_row(task) for task in tasks] for section, tasks in lists.items()}
    for row, task in zip(rows["waiting_on_others"], lists["waiting_on_others"], strict=True):
        row["waiting_for"] = views.waiting_for(task)
    return {
        "you": name,
        **rows,
        "totals": totals,
        **views.present(
            hint=" ".join(advice for section, advice in _ADVICE.items() if lists[section]),
            omitted=is_partial and "Some lists are short of `totals`: list_tasks gives the rest.",
        ),
    }


async def get_project_status(agent: Agent, arguments: Project) -> Json:
    """Sum up a project: progress, who works on what, and what is overdue, blocked or stuck."""
    result, page = await asyncio.gather(
        agent.query("project.status", project=arguments.project_id),
        agent.tasks(project=arguments.project_id, limit=PROJECT_ROWS),
    )
    status = convert(result, ProjectStatus)
    rest = f"For all {page.total} tasks, call list_tasks with `project` and `include_completed`."
    return {
        "project": views.row(status.project),
        "progress": {
            "completed": status.counts[Status.COMPLETED],
            "total": status.total,
            "percent": status.percent,
            "all_done": status.percent == 100,
        },
        "status_breakdown": status.counts,
        "active_agents": [{"agent": name, "tasks": ids} for name, ids in status.working.items()],
        "overdue": [views.cause(each) for each in status.overdue],
        "blockers": [
            views.present(
                id=each.task, title=each.title, blocked_by=each.blocked_by, hold=each.hold
            )
            for each in status.blocked
        ],
        "stuck": [views.cause(each) for each in status.stuck],
        "held_up": status.held_up,
        "critical_path": status.critical_path,
        "tasks": views.rows(page),
        **views.present(omitted=page.cursor and rest),
    }


def _row(task: Task) -> Json:
    return views.row(task) | views.present(
        progress=task.progress, stuck_on=task.stuck_on, retry_at=task.retry_at
    )
