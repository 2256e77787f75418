"""Creating tasks and projects."""

from typing import Annotated, Final, Literal, Self

from msgspec import convert
from pydantic import Field, model_validator

from taskloom import fields, limits
from taskloom.lifecycle import Kind, Priority, Status
from taskloom.link import Json
from taskloom.results import Plan
from taskloom_services.gateway.mcp import views
from taskloom_services.gateway.mcp.agent import Agent
from taskloom_services.gateway.mcp.tool import Arguments

_NEEDS_REVIEW: Final = ("high", "critical")
_NO_CHOSEN_IDS: Final = (
    "Leave it out: these tools take no chosen id, and the reply has the new one. In "
    "create_project, tasks name each other by `depends_on_indices`."
)


class Content(Arguments):
    title: fields.Title = ""
    description: fields.Text = ""
    priority: Priority = Priority.MEDIUM
    due: fields.Moment | None = None
    """2027-01-31, or an RFC 3339 time."""
    context_notes: fields.Lines = Field(default_factory=list)
    """Background, or paths of notes to read."""
    tags: fields.Tags = Field(default_factory=list)

    @classmethod
    def hint_for(cls, unknown_field: str) -> str | None:
        return _NO_CHOSEN_IDS if unknown_field == "id" else super().hint_for(unknown_field)

    def command_fields(self) -> Json:
        notes = views.present(context_notes="\n".join(self.context_notes))
        return self.given("title", "description", "priority", "due", "tags") | notes


class NewTask(Content):
    title: fields.Title
    type: Kind = Kind.OTHER
    depends_on: fields.Dependencies = Field(default_factory=list)
    """Ids of tasks that must complete first."""
    scope: fields.Lines = Field(default_factory=list)
    """Paths that the work should touch."""
    acceptance_criteria: fields.Lines = Field(default_factory=list)
    source: fields.Title | None = None
    project: fields.Reference | None = None
    parent_task: fields.Reference | None = None
    timeout_minutes: fields.TimeoutMinutes = 60
    """Then it is reported as overdue."""
    assignee: fields.Reference | None = None
    """Managers only: reserve it for this actor."""
    review_required: bool = False
    """It completes only once approved."""
    reviewer: fields.Reference | None = None
    """Who may approve, besides managers. Implies review_required."""
    risk_level: Literal["low", "medium", "high", "critical"] | None = None
    """high and critical require review."""
    max_retries: fields.Retries = 0
    """Automatic retries after a failure."""
    retry_delay_minutes: fields.DelayMinutes | None = None

    def command_fields(self) -> Json:
        return {
            **super().command_fields(),
            **self.given("depends_on", "scope", "acceptance_criteria", "project", kind="type"),
            **views.present(review_required=self.reviewer is not None),
            **self.given("review_required", "reviewer", assign_to="assignee"),
            **self.given("timeout_minutes", "max_retries", "retry_delay_minutes"),
            **views.present(
                metadata=self.given("source", "parent_task", "risk_level"),
                review_required=self.risk_level in _NEEDS_REVIEW,
            ),
        }


class PlannedTask(NewTask):
    depends_on_indices: list[int] = Field(default_factory=list)
    depends_on_existing: fields.Dependencies = Field(default_factory=list)

    def command_fields(self) -> Json:
        return super().command_fields() | views.present(
            depends_on=[*self.depends_on, *self.depends_on_existing],
            depends_on_indices=self.depends_on_indices,
        )


class NewProject(Content):
    tasks: Annotated[list[PlannedTask], Field(max_length=limits.PROJECT_TASKS, fail_fast=True)]
    project_id: fields.Reference | None = None
    """Append to this project instead."""

    @model_validator(mode="after")
    def _creates_or_appends(self) -> Self:
        if not (self.title or self.project_id):
            raise ValueError("give `title` to create a project, or `project_id` to append to one")
        return self


async def create_task(agent: Agent, arguments: NewTask) -> Json:
    """Add one task. Describe it so that an agent with no other context can do it. It is blocked
    until all of `depends_on` are completed. For several related tasks use create_project.
    """
    task = await agent.act("task.create", **arguments.command_fields())
    return {"success": True, "task": views.row(task)}


async def create_project(agent: Agent, arguments: NewProject) -> Json:
    """Create a project (`title`) and its tasks, all or nothing. Each task takes create_task's
    fields, `depends_on_indices` (positions in `tasks`, from 0) and `depends_on_existing` (ids).
    Independent tasks run in parallel. The project completes by itself with its last task.
    """
    result = await agent.command(
        "project.create",
        tasks=[task.command_fields() for task in arguments.tasks],
        **arguments.command_fields(),
        **arguments.given(project="project_id"),
    )
    plan = convert(result, Plan)
    blocked = sum(task.status is Status.BLOCKED for task in plan.tasks)
    return {
        "success": True,
        "mode": "append" if arguments.project_id else "create",
        "project": views.row(plan.project),
        "tasks": [
            {"id": task.id, "title": task.title, "status": task.status}
            | views.present(depends_on=task.depends_on, assignee=task.assignee)
            for task in plan.tasks
        ],
        "summary": {
            "total": len(plan.tasks),
            "ready": len(plan.tasks) - blocked,
            "blocked": blocked,
        },
    }
