"""Finding the root causes that keep a task from moving."""

from datetime import datetime
from typing import Final

from taskloom import queries
from taskloom.lifecycle import WORKING, Status
from taskloom.results import Cause, CauseKind, Explanation
from taskloom.task import Task
from taskloom_services.foundation.agents import read_agents
from taskloom_services.foundation.causes import URGENCY, cause, for_an_agent, sent_back
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.documents import read_task
from taskloom_services.reader.context import Context
from taskloom_services.reader.session_causes import session_cause

CAUSES_SHOWN: Final = 50

_ROOTS: Final = sql("reader", "root_causes")


async def why(context: Context, query: queries.Why) -> Explanation:
    task = await context.task(query.task)
    rows = await context.pool.fetch(_ROOTS, context.workspace, task.id, CAUSES_SHOWN)
    roots = [(read_task(row["document"]), row["failure"], row["rejected"]) for row in rows]
    launched = any(root.dispatch for root, *_ in roots)
    agents = await read_agents(context.pool, context.workspace) if launched else {}
    causes = []
    for root, failure, rejected in roots:
        if found := session_cause(root, agents, context.now):
            causes.append(found)
        elif found := _own_cause(root, failure, rejected, context.now):
            causes.append(for_an_agent(found) if root.assigned_to in agents else found)
    causes.sort(key=lambda each: URGENCY[each.kind])
    return Explanation(task, causes, omitted=rows[0]["total"] - len(rows) if rows else 0)


def _own_cause(task: Task, failure: str | None, rejected: bool, now: datetime) -> Cause | None:
    """What holds this task back, apart from the tasks that it waits for."""
    if task.status is Status.COMPLETED:
        return None
    if task.status is Status.CANCELLED:
        return cause(CauseKind.CANCELLED, task)
    if task.progress is not None:
        if task.progress.finished:
            return cause(CauseKind.ROLLING_UP, task)
        is_empty = task.progress.cancelled == task.progress.total
        return cause(CauseKind.EMPTY_PROJECT, task) if is_empty else None
    if task.status is Status.FAILED:
        if task.retry_at is not None:
            return cause(CauseKind.RETRYING, task, task.retry_at)
        return cause(CauseKind.FAILED, task, failure)
    if task.status is Status.IN_REVIEW:
        return cause(CauseKind.REVIEW, task, task.reviewer or "a manager")
    if task.status in WORKING:
        return _working_cause(task, rejected, now)
    return _waiting_cause(task, now)


def _working_cause(task: Task, rejected: bool, now: datetime) -> Cause:
    if task.is_overdue(now):
        return cause(CauseKind.OVERDUE, task, task.assignee)
    if rejected:
        return sent_back(task, task.assignee)
    return cause(CauseKind.WORKING, task, task.assignee)


def _waiting_cause(task: Task, now: datetime) -> Cause | None:
    if task.hold is not None:
        return cause(CauseKind.HOLD, task, task.hold)
    if task.is_scheduled(now):
        return cause(CauseKind.SCHEDULED, task, task.scheduled_at)
    if task.status is Status.BLOCKED:
        return None
    return cause(
        CauseKind.ASSIGNED if task.assigned_to else CauseKind.READY, task, task.assigned_to
    )
