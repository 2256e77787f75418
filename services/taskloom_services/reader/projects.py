"""Summing up a project."""

from collections import Counter, defaultdict
from functools import reduce
from graphlib import TopologicalSorter
from typing import Final, NamedTuple

from msgspec.json import Decoder

from taskloom import queries
from taskloom.launch import Usage
from taskloom.lifecycle import HELD, Kind, Status
from taskloom.results import BlockedTask, Cause, CauseKind, ProjectStatus
from taskloom_services.foundation import causes
from taskloom_services.foundation.agents import read_agents
from taskloom_services.foundation.database import sql
from taskloom_services.foundation.holdups import held_up
from taskloom_services.reader.context import Context

LISTED: Final = 100

_MEMBERS: Final = sql("reader", "project_members")
_CULPRITS: Final = "SELECT id, status, assigned_to FROM tasks WHERE workspace = $1 AND id = ANY($2)"

_read_usage: Final = Decoder(Usage).decode


class _Member(NamedTuple):
    """Only an unfinished one has the fields from `title` on."""

    id: str
    status: str
    kind: str
    project: str
    assignee: str
    stuck: bool
    overdue: bool
    usage: bytes | None
    title: str
    hold: str | None
    blocked_by: list[str]
    stuck_on: list[str]


async def project_status(context: Context, query: queries.GetProjectStatus) -> ProjectStatus:
    project = await context.project(query.project)
    rows = await context.pool.fetch(_MEMBERS, context.workspace, project.id, context.now)
    members = [_Member(*row) for row in rows]
    tasks = [member for member in members if member.kind != Kind.PROJECT]
    counts = Counter(task.status for task in tasks)
    wanted = len(tasks) - counts[Status.CANCELLED]
    working = defaultdict(list)
    for task in [task for task in tasks if task.status in HELD][:LISTED]:
        working[task.assignee].append(task.id)
    return ProjectStatus(
        project=project,
        total=len(tasks),
        counts={status: counts[status] for status in Status},
        # Rounded down, so that 100 means done.
        percent=1000 * counts[Status.COMPLETED] // wanted / 10 if wanted else 0,
        working=working,
        blocked=[
            BlockedTask(
                task.id,
                task.title,
                task.blocked_by[:LISTED],
                task.hold and causes.one_line(task.hold),
            )
            for task in [task for task in tasks if task.status == Status.BLOCKED][:LISTED]
        ],
        stuck=await _stuck(context, [task for task in tasks if task.stuck][:LISTED]),
        held_up=held_up(members),
        overdue=[
            causes.cause(CauseKind.OVERDUE, task, task.assignee)
            for task in [task for task in tasks if task.overdue][:LISTED]
        ],
        critical_path=_critical_path(members),
        usage=reduce(
            Usage.plus, (_read_usage(task.usage) for task in tasks if task.usage), Usage()
        ),
    )


async def _stuck(context: Context, tasks: list[_Member]) -> list[Cause]:
    if not tasks:
        return []
    named = [task.stuck_on[0] for task in tasks]
    rows = await context.pool.fetch(_CULPRITS, context.workspace, named)
    culprits = {row["id"]: row for row in rows}
    agents = await read_agents(context.pool, context.workspace)
    found = []
    for task in tasks:
        name, status, assigned_to = culprits[task.stuck_on[0]]
        cause = causes.stuck(task, name, Status(status))
        found.append(causes.for_an_agent(cause) if assigned_to in agents else cause)
    return found


def _critical_path(members: list[_Member]) -> list[str]:
    unfinished = {
        member.id: member
        for member in members
        if member.status not in (Status.COMPLETED, Status.CANCELLED)
    }
    waits_for = {
        member.id: [each for each in member.blocked_by if each in unfinished]
        for member in unfinished.values()
    }
    for member in unfinished.values():
        if member.project in waits_for:
            waits_for[member.project].append(member.id)
    length: dict[str, int] = {}
    previous: dict[str, str | None] = {}
    for task in TopologicalSorter(waits_for).static_order():
        before = previous[task] = max(waits_for[task], key=length.__getitem__, default=None)
        length[task] = (length[before] if before else 0) + (unfinished[task].kind != Kind.PROJECT)
    path = []
    last = max(unfinished, key=length.__getitem__, default=None)
    while last is not None:
        if unfinished[last].kind != Kind.PROJECT:
            path.append(last)
        last = previous[last]
    return path[::-1]
