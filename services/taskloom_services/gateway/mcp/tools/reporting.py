"""Changing a task, ending work on it, and reviewing that work."""

from typing import Annotated, Final, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from taskloom import fields, limits
from taskloom.errors import InvalidCommand
from taskloom.lifecycle import WORKING, Kind, Priority, Status
from taskloom.link import Json, result_of
from taskloom.messages import COMMANDS
from taskloom.results import Outcome
from taskloom_services.gateway.mcp import views
from taskloom_services.gateway.mcp.agent import Agent, outcome
from taskloom_services.gateway.mcp.tool import TaskArguments, ToolStatus, also_listed

_END_THE_TURN: Final = "End your turn now. If it is rejected, you will be prompted with why."
_AWAIT_THE_REVIEW: Final = (
    "Somebody else must review it. Take another task, or call wait_for_task with "
    'status=["completed", "in_progress"]: in_progress means that it is back with you to fix.'
)

_Ending = Annotated[
    Literal["completed", "failed", "cancelled"],
    BeforeValidator(fields.status_alias),
    also_listed("done"),
]


class HoldersArguments(TaskArguments):
    attempt: fields.Counter | None = None
    """The one that your claim returned."""

    def attempt_or(self, remembered: int | None) -> int | None:
        return remembered if self.attempt is None else self.attempt


class Update(HoldersArguments):
    status: ToolStatus | None = None
    log_entry: fields.Statement | None = None
    """A note for whoever comes next, or the reason for the new status."""
    priority: Priority | None = None
    type: Kind | None = None
    assignee: Annotated[str, StringConstraints(max_length=limits.ID_CHARACTERS)] = ""
    """Managers only: reserve it for this actor. "" clears."""
    scope: fields.Lines = Field(default_factory=list)
    depends_on: fields.Dependencies = Field(default_factory=list)
    """Replaces the list."""


class Completion(HoldersArguments):
    summary: fields.Statement
    """What you did and how you checked it. Reviewers and dependent tasks read it."""
    deliverables: fields.Lines = Field(default_factory=list)
    """Files, commits or URLs."""
    status: _Ending = "completed"
    error_reason: fields.Text = ""
    """With status failed: why. The next attempt reads it."""


class Review(TaskArguments):
    action: Literal["approve", "reject", "request_changes"]
    feedback: fields.Text = ""
    """What to fix. Required unless you approve."""


async def update_task(agent: Agent, arguments: Update) -> Json:
    """Log progress, or change fields or status, all or nothing. in_progress starts your task;
    blocked puts it on hold (say why in `log_entry`); pending gives it back, retries a failed task
    or lifts a hold. To finish, use complete_task.
    """
    task_id, status = arguments.task_id, arguments.status
    changes = sorted(arguments.model_fields_set - HoldersArguments.model_fields.keys())
    if not changes:
        hint = "Give `log_entry`, `status` or a field."
        raise InvalidCommand(f"The call changes nothing about {task_id}.", hint)
    patch = arguments.given(
        "priority", "scope", "depends_on", kind="type", move_to="status", reason="log_entry"
    )
    if "assignee" in changes:
        patch["assign_to"] = arguments.assignee or None
    remembered = None if status is Status.CANCELLED else agent.claims.open_attempt(task_id)
    target = {"task": task_id, "attempt": arguments.attempt_or(remembered)}
    if changes == ["log_entry"]:  # A reviewing session may write a note, and may not patch.
        task = await agent.act("task.note", text=arguments.log_entry, **target)
    else:
        task = await agent.act("task.patch", **patch, **target)
    if task.holder is None:
        agent.claims.end(task_id)
    elif status in WORKING and task.holder == agent.known_name:
        agent.claims.begin(task_id, task.attempt)
    return {
        "success": True,
        "task_id": task_id,
        "changes": changes,
        "current_status": task.status,
        **views.present(attempt=task.attempt, unblocked_tasks=task.unblocked_tasks),
        **_consequences(task),
    }


async def complete_task(agent: Agent, arguments: Completion) -> Json:
    """End your work on a task that you hold. If you could not do it, say so with status failed.
    If `review_redirected` is true it is not done yet: it waits for a review.
    """
    if arguments.error_reason.strip() and "status" not in arguments.model_fields_set:
        raise InvalidCommand(
            f"`error_reason` is given, but with no `status` {arguments.task_id} would complete.",
            'If the work failed, add status="failed". If it is done, leave `error_reason` out.',
            field="status",
        )
    task = await _finish(agent, arguments)
    if task.holder is None:
        agent.claims.end(task.id)
    in_review = task.status is Status.IN_REVIEW
    launched = any(launch.id == task.session_id for launch in task.launches)
    return {
        "success": True,
        "task_id": task.id,
        "status": task.status,
        "review_redirected": in_review,
        "completed_at": task.completed_at,
        "unblocked_tasks": task.unblocked_tasks,
        **views.present(hint=in_review and (_END_THE_TURN if launched else _AWAIT_THE_REVIEW)),
        **_consequences(task),
    }


async def review_task(agent: Agent, arguments: Review) -> Json:
    """Judge a task that is in_review, after reading get_task and checking the work. approve
    completes it; the other two send it back to its holder. For managers and the task's reviewer,
    never on your own work.
    """
    command = "task.approve" if arguments.action == "approve" else "task.reject"
    feedback = views.present(feedback=arguments.feedback)
    task = await agent.act(command, task=arguments.task_id, **feedback)
    return {
        "success": True,
        "task_id": task.id,
        "status": task.status,
        "unblocked_tasks": task.unblocked_tasks,
    }


async def _finish(agent: Agent, arguments: Completion) -> Outcome:
    task_id = arguments.task_id
    account = (arguments.error_reason, arguments.summary, "\n".join(arguments.deliverables))
    reason = "\n\n".join(filter(None, account))
    if arguments.status == "cancelled":
        return await agent.act(
            "task.cancel", task=task_id, reason=reason, attempt=arguments.attempt
        )
    target = {"task": task_id, "attempt": arguments.attempt_or(agent.claims.last_attempt(task_id))}
    if arguments.status == "failed":
        ending = agent.request("task.fail", reason=reason, **target)
    else:
        report = arguments.given("summary", "deliverables")
        ending = agent.request("task.complete", **report, **target)
    COMMANDS.parse(ending)  # Or a malformed ending would leave the task started.
    # Prompts often go straight from the claim to this. If it was started, the start is refused.
    _, ended = agent.link.commands_in_order([agent.request("task.start", **target), ending])
    return outcome(result_of(await ended))


def _consequences(task: Outcome) -> Json:
    return views.present(
        retry_at=task.retry_at,
        blocked_by=task.blocked_by,
        stuck_tasks=task.stuck_tasks,
        cancelled_tasks=task.cancelled_tasks,
    )
