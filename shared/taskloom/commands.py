"""Every command, declared once."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from taskloom import limits, results
from taskloom.fields import (
    AnyStatus,
    Counter,
    DelayMinutes,
    Dependencies,
    Indices,
    Labels,
    LeaseSeconds,
    Lines,
    Metadata,
    Moment,
    NewActor,
    NewId,
    NewWorkspace,
    PageSize,
    Reference,
    Retries,
    SecretHash,
    Statement,
    Tags,
    Text,
    TimeoutMinutes,
    Title,
    WaitSeconds,
)
from taskloom.lifecycle import MOVES, Kind, Priority, Role, Until
from taskloom.request import Input, Request


class Command(Request):
    role: ClassVar[Role] = Role.WORKER

    deadline: Moment | None = None
    """After this time the command is answered EXPIRED instead of being applied."""
    sparse: bool = False
    """Leave the fields that are at their default out of the reply's tasks."""

    @classmethod
    def __pydantic_init_subclass__(cls, **_: object) -> None:
        if move := MOVES.get(cls.model_fields["type"].default):
            cls.role = move.role


class Target(Input):
    """A task that exists, and what the caller believes of it."""

    task: Reference
    expected_version: Counter | None = None
    """Refuse with VERSION_CONFLICT unless the task is at this version."""
    attempt: Counter | None = None
    """Refuse with CLAIM_LOST unless this is the task's current attempt."""


class TaskCommand(Target, Command):
    """A command on one task that exists."""

    returns: ClassVar[type[results.OneTask]] = results.OneTask


class TaskFields(Input):
    """What callers write about a task."""

    title: Title
    description: Text = ""
    priority: Priority = Priority.MEDIUM
    kind: Kind = Kind.OTHER
    project: Reference | None = None
    depends_on: Dependencies = Field(default_factory=list)
    until: Until | None = None
    """What meets the new dependencies. The default is the setting `dependency_until`."""
    tags: Tags = Field(default_factory=list)
    scope: Lines = Field(default_factory=list)
    """The paths that the work should touch."""
    acceptance_criteria: Lines = Field(default_factory=list)
    context_notes: Text = ""
    due: Moment | None = None
    scheduled_at: Moment | None = None
    """Nobody can claim the task before this time."""
    timeout_minutes: TimeoutMinutes = 60
    """How long an attempt may take before it is reported as overdue."""
    review_required: bool = False
    reviewer: Reference | None = None
    max_retries: Retries = 0
    retry_delay_minutes: DelayMinutes | None = None
    """The wait before each automatic retry, instead of the workspace's backoff."""
    metadata: Metadata = Field(default_factory=dict)


class NewTask(TaskFields):
    assign_to: Reference | None = None
    """Also apply `task.assign`, so that nobody else can claim the task first."""

    @classmethod
    def hint_for(cls, unknown_field: str) -> str | None:
        return "Did you mean `assign_to`?" if unknown_field == "assigned_to" else None


class Create(Command, NewTask):
    """Create a task."""

    returns = results.OneTask
    type: Literal["task.create"] = "task.create"
    task: NewId | None = None
    """The id to give it. The default is the next free `T-<n>`."""


class ListedTask(NewTask):
    """One of several new tasks."""

    id: NewId | None = None


class CreateMany(Command):
    """Create tasks in order, all or nothing. Each may depend on those before it."""

    returns = results.Created
    type: Literal["task.create_many"] = "task.create_many"
    tasks: Annotated[list[ListedTask], Field(max_length=limits.BULK_TASKS, fail_fast=True)]


class Update(TaskCommand, TaskFields):
    """Change the fields that are given. `depends_on` replaces the task's dependencies."""

    type: Literal["task.update"] = "task.update"
    title: Title = ""


class Patch(Update):
    """Change fields, the assignment and the status, and add a note: all or nothing."""

    returns = results.Effects
    type: Literal["task.patch"] = "task.patch"  # type: ignore[assignment]
    assign_to: Reference | None = None
    """As `task.assign`, so null clears the assignment."""
    move_to: AnyStatus | None = None
    """Apply whichever command leads from the task's status to this one."""
    reason: Statement | None = None
    """The reason, feedback or summary of that command. With no move, it is a note."""
    deliverables: Lines = Field(default_factory=list)


class PlannedTask(ListedTask):
    """One task of a plan. Its `project` may name a nested project in the same plan."""

    depends_on_indices: Indices = Field(default_factory=list)
    """Positions in the plan's `tasks`, from 0."""


class CreateProject(Command, TaskFields):
    """Create a project and its tasks, or append tasks to one: all or nothing."""

    returns = results.Plan
    type: Literal["project.create"] = "project.create"
    task: NewId | None = None
    """The id to give the project."""
    title: Title = ""
    kind: Literal[Kind.PROJECT] = Kind.PROJECT
    project: Reference | None = None
    """The project to append to."""
    parent: Reference | None = None
    """The project that the new one belongs to."""
    tasks: Annotated[list[PlannedTask], Field(max_length=limits.PROJECT_TASKS, fail_fast=True)]
    skip_existing: bool = False
    """Add only the tasks and dependencies that the project lacks. No id means: match by title."""

    @model_validator(mode="after")
    def _creates_or_appends(self) -> Self:
        if self.project is None and not self.title:
            raise ValueError("give `title` to create a project, or `project` to append to one")
        if self.project is not None and (self.task or self.parent or self.depends_on):
            raise ValueError("`task`, `parent` and `depends_on` cannot go with `project`")
        return self


class Assign(TaskCommand):
    """Reserve a task, or every free task of a project, for one actor."""

    returns = results.Effects
    type: Literal["task.assign"] = "task.assign"
    actor: Reference | None
    """Null clears the assignment."""
    reviewer: Reference | None = None
    review_required: bool | None = None
    """The default is true for an agent."""


class Claim(TaskCommand):
    """Become the holder of a pending task."""

    type: Literal["task.claim"] = "task.claim"
    start: bool = False
    lease_seconds: LeaseSeconds | None = None
    """Release the task if no heartbeat comes for this long."""
    labels: Labels = Field(default_factory=dict)
    """What to show with this claim, such as its branch. It never decides anything."""


class ClaimNext(Command):
    """Claim the best ready tasks: by priority, then age."""

    returns = results.Claimed
    type: Literal["task.claim_next"] = "task.claim_next"
    count: PageSize = 1
    start: bool = False
    wait_seconds: WaitSeconds = 0
    lease_seconds: LeaseSeconds | None = None
    project: Reference | None = None
    kind: Kind | None = None
    tags: Tags = Field(default_factory=list)
    """Only tasks that have all of these."""


class Start(TaskCommand):
    """Begin work on a claimed task."""

    type: Literal["task.start"] = "task.start"


class Requeue(TaskCommand):
    """A command that puts a task back in the pool."""

    keep_assignment: bool = False
    """For managers: leave the task assigned to the same actor."""


class Release(Requeue):
    """Give a claim up."""

    type: Literal["task.release"] = "task.release"
    reason: Statement | None = None
    hand_to: Reference | None = None
    """Assign it to this actor in the same step, so that nobody else can claim it first."""


class Block(TaskCommand):
    """Put a task on hold, ending any claim."""

    type: Literal["task.block"] = "task.block"
    reason: Statement


class Unblock(TaskCommand):
    """Lift a hold."""

    type: Literal["task.unblock"] = "task.unblock"


class Report(Target):
    """Work that is handed in."""

    summary: Text | None = None
    deliverables: Lines = Field(default_factory=list)


class Submit(Report, TaskCommand):
    """Hand work in for review."""

    type: Literal["task.submit"] = "task.submit"


class Complete(Report, TaskCommand):
    """Finish a task, or submit it if it needs a review."""

    returns = results.Effects
    type: Literal["task.complete"] = "task.complete"


class CompleteMany(Command):
    """Apply `task.complete` to each task in order, all or nothing."""

    returns = results.Completed
    type: Literal["task.complete_many"] = "task.complete_many"
    tasks: Annotated[list[Report], Field(max_length=limits.BULK_TASKS, fail_fast=True)]


class Reject(TaskCommand):
    """Send work back to its holder."""

    type: Literal["task.reject"] = "task.reject"
    feedback: Statement


class Approve(TaskCommand):
    """Accept work, which completes the task."""

    returns = results.Effects
    type: Literal["task.approve"] = "task.approve"
    feedback: Statement | None = None


class Fail(TaskCommand):
    """End an attempt as failed."""

    returns = results.Effects
    type: Literal["task.fail"] = "task.fail"
    reason: Statement


class Cancel(TaskCommand):
    """Cancel a task, or a project with its open tasks."""

    returns = results.Effects
    type: Literal["task.cancel"] = "task.cancel"
    reason: Statement | None = None
    dry_run: bool = False
    """Only tell which tasks it would cancel, strand and unblock."""


class Retry(Requeue):
    """Give a failed task another attempt."""

    type: Literal["task.retry"] = "task.retry"


class Reopen(Requeue):
    """Put a completed task back in the pool."""

    type: Literal["task.reopen"] = "task.reopen"
    reason: Statement | None = None


class Reactivate(TaskCommand):
    """Put a cancelled task back in the pool."""

    type: Literal["task.reactivate"] = "task.reactivate"


class AddNote(TaskCommand):
    """Append a note."""

    type: Literal["task.note"] = "task.note"
    text: Statement


class Heartbeat(TaskCommand):
    """Renew the holder's lease."""

    type: Literal["task.heartbeat"] = "task.heartbeat"


class Depend(TaskCommand):
    """Add dependencies, or change what meets them."""

    type: Literal["task.depend"] = "task.depend"
    depends_on: Dependencies
    until: Until | None = None


class Undepend(TaskCommand):
    """Remove dependencies."""

    role = Role.MANAGER
    type: Literal["task.undepend"] = "task.undepend"
    depends_on: Dependencies
    until: Until | None = None
    """Remove only those of this kind."""


class Reconcile(TaskCommand):
    """From the resolver: record the status that a task's dependencies or members give it."""

    role = Role.SYSTEM
    type: Literal["task.reconcile"] = "task.reconcile"


class Tick(TaskCommand):
    """From the clock: apply whichever of a task's timers have run out."""

    role = Role.SYSTEM
    type: Literal["task.tick"] = "task.tick"


class AdminCommand(Command):
    role = Role.ADMIN


KeyRole = Literal[Role.VIEWER, Role.WORKER, Role.MANAGER, Role.ADMIN, Role.DISPATCHER]


class CreateKey(AdminCommand):
    """Create a key, and its actor if that is new."""

    returns = results.KeyName
    type: Literal["key.create"] = "key.create"
    actor: NewActor
    key_role: KeyRole = Field(alias="role")
    secret_hash: SecretHash
    """The SHA-256 of the secret, in hex."""
    human: bool | None = None
    """A new actor is an agent unless this is true."""
    runtime: Reference | None = None
    session_id: Reference | None = None
    subject: Title | None = None
    """From the gateway only: who the actor is to the sign-on provider."""


class RevokeKey(AdminCommand):
    """Stop a key from working, at once and for good."""

    returns = results.KeyName
    type: Literal["key.revoke"] = "key.revoke"
    key: Reference


class CreateWorkspace(AdminCommand):
    """Create a workspace and its first admin, a human. For admins of the first workspace."""

    returns = results.KeyName
    type: Literal["workspace.create"] = "workspace.create"
    name: NewWorkspace
    secret_hash: SecretHash
    actor: NewActor = "admin"


class WorkspaceSettings(Input):
    dependency_until: Until = Until.COMPLETED
    """What meets a new dependency that does not say."""
    retry_backoff_seconds: Annotated[float, Field(ge=0, le=3600)] = 5
    """The wait before the first automatic retry. It doubles each time, up to an hour."""
    budget: Annotated[float, Field(ge=0, le=1e9)] | None = None
    """Launching pauses once all sessions together have cost this many US dollars."""
    review_limit: Annotated[int, Field(ge=1, le=1_000_000)] = 50
    """Launching pauses while this many of the sessions' tasks await review."""
    failure_limit: Annotated[int, Field(ge=1, le=1_000_000)] = 3
    """An agent pauses when this many of its sessions have failed in a row."""
    review_rounds: Annotated[int, Field(ge=1, le=100)] = 3
    """After this many rejections by a launched reviewer, a person decides."""


class Configure(AdminCommand, WorkspaceSettings):
    """Change the settings that are given."""

    returns = results.Configured
    type: Literal["workspace.configure"] = "workspace.configure"


class RebuildBoard(AdminCommand):
    """Have the projector discard the board and replay the log."""

    returns = results.Nothing
    type: Literal["board.rebuild"] = "board.rebuild"
