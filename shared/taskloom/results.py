"""The `result` of each reply."""

from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct, field

from taskloom.agent import AgentReport
from taskloom.events import Event
from taskloom.launch import Launch, TranscriptEntry, Usage
from taskloom.lifecycle import Priority, Role, Status
from taskloom.task import Task


class Outcome(Task, kw_only=True):
    """A task after a command, with what the command did to other tasks."""

    unblocked_tasks: list[str] = field(default_factory=list)
    stuck_tasks: list[str] = field(default_factory=list)
    cancelled_tasks: list[str] = field(default_factory=list)
    assigned_tasks: list[str] = field(default_factory=list)
    awaiting_human_review: int = 0
    hint: str | None = None


class Nothing(Struct):
    """The command has nothing to tell."""


class OneTask(Struct):
    task: Task


class Effects(OneTask):
    """A task, with those effects on other tasks that its command can have."""

    unblocked_tasks: list[str] = field(default_factory=list)
    stuck_tasks: list[str] = field(default_factory=list)
    cancelled_tasks: list[str] = field(default_factory=list)
    assigned_tasks: list[str] = field(default_factory=list)
    awaiting_human_review: int = 0
    hint: str | None = None


class Waited(OneTask):
    timed_out: bool


class Claimed(Struct):
    tasks: list[Task]


class Created(Struct):
    created_tasks: list[str]
    """The ids, in the order of the request."""


class Completed(Struct):
    submitted_tasks: list[str]
    """Those that went to review instead."""
    unblocked_tasks: list[str]


class Plan(Struct):
    project: Task
    tasks: list[Task]
    """The tasks that were created."""
    existing_tasks: list[str]
    relinked_tasks: list[str]
    """Those of `existing_tasks` that gained a dependency."""


class TaskPage(Struct):
    tasks: list[Task]
    total: int
    cursor: str | None
    """Pass it back for the next page. Null on the last one."""
    total_is_exact: bool = True
    """False if counting stopped early, so that more than `total` tasks match."""


class NoteKind(StrEnum):
    NOTE = "note"
    SUMMARY = "summary"
    FAILURE = "failure"
    HOLD = "hold"
    FEEDBACK = "feedback"


class Note(Struct):
    seq: int
    task: str
    kind: NoteKind
    actor: str
    attempt: int
    created_at: datetime
    text: str


class NotePage(Struct):
    notes: list[Note]
    more: bool


class EventPage(Struct):
    events: list[Event]
    after: int
    """How far the log was read. Pass it back for the next page."""
    head: int


class CauseKind(StrEnum):
    """The most pressing first."""

    PERMISSION = "permission"
    DELIVERY_UNCERTAIN = "delivery_uncertain"
    LAUNCH_FAILING = "launch_failing"
    PAUSED = "paused"
    NO_DISPATCHER = "no_dispatcher"
    FAILED = "failed"
    CANCELLED = "cancelled"
    HOLD = "hold"
    REVIEW = "review"
    OVERDUE = "overdue"
    STUCK = "stuck"
    EMPTY_PROJECT = "empty_project"
    ASSIGNED = "assigned"
    READY = "ready"
    SCHEDULED = "scheduled"
    RETRYING = "retrying"
    NO_SLOT = "no_slot"
    LAUNCHING = "launching"
    REASSIGNING = "reassigning"
    COMMITTING = "committing"
    CHECKING = "checking"
    WORKING = "working"
    ROLLING_UP = "rolling_up"


class Cause(Struct):
    """Why a task is not moving, and the shell command that moves it."""

    kind: CauseKind
    task: str
    title: str
    message: str
    command: str | None


class Explanation(Struct):
    task: Task
    causes: list[Cause]
    """Those that need somebody come first."""
    omitted: int


class DependencyResult(Struct):
    id: str
    title: str
    status: Status
    summary: str | None
    deliverables: list[str]


class Brief(Struct):
    """Long texts are shortened, and `omitted` says what to ask for to get the rest."""

    task: Task
    failures: list[Note]
    feedback: list[Note]
    notes: list[Note]
    dependencies: list[DependencyResult]
    omitted: list[str]
    text: str
    """All of the above as Markdown."""


class BlockedTask(Struct):
    task: str
    title: str
    blocked_by: list[str]
    hold: str | None


class ProjectStatus(Struct):
    """Counts are exact. Each list but the critical path holds the first hundred."""

    project: Task
    total: int
    counts: dict[Status, int]
    percent: float
    working: dict[str, list[str]]
    """For each actor, the tasks that it holds."""
    blocked: list[BlockedTask]
    stuck: list[Cause]
    held_up: dict[str, int]
    """For up to 20 failed or cancelled tasks, how many of its tasks wait for each, at any depth."""
    overdue: list[Cause]
    critical_path: list[str]
    """The longest chain of unfinished tasks, first to last."""
    usage: Usage
    """Of its tasks' sessions."""


class Card(Struct):
    """A task as the board lists it."""

    id: str
    title: str
    status: Status
    priority: Priority
    assignee: str | None
    since: datetime


class Activity(Struct):
    seq: int
    time: datetime
    type: str
    task: str
    title: str
    actor: str


class AgentLoad(Struct):
    name: str
    working: int
    in_review: int
    completed: int
    failed: int


class ProjectProgress(Struct):
    id: str
    title: str
    status: Status
    completed: int
    total: int
    """Its direct tasks that are not cancelled."""


class Board(Struct):
    workspace: str
    seq: int = 0
    counts: dict[Status, int] = field(default_factory=lambda: dict.fromkeys(Status, 0))
    """Of tasks other than projects."""
    priorities: dict[Priority, int] = field(default_factory=lambda: dict.fromkeys(Priority, 0))
    """Of open tasks."""
    attention: list[Cause] = field(default_factory=list)
    attention_total: int = 0
    active: list[Card] = field(default_factory=list)
    active_total: int = 0
    up_next: list[Card] = field(default_factory=list)
    blocked: list[Card] = field(default_factory=list)
    blocked_total: int = 0
    projects: list[ProjectProgress] = field(default_factory=list)
    agents: list[AgentLoad] = field(default_factory=list)
    recent: list[Activity] = field(default_factory=list)


class Outlook(Struct):
    ready: int
    """The tasks that the caller could claim now, counted up to a thousand."""
    upcoming: bool
    """Whether running work, an automatic retry or a project's roll-up can make more ready."""
    leased: list[str] = field(default_factory=list)
    """Up to a thousand tasks that the caller could claim if their holders' leases ran out."""


class Actor(Struct):
    name: str
    human: bool
    subject: str | None = None
    """For one that signs on through a provider: `<issuer>#<sub>`."""


class Actors(Struct):
    actors: list[Actor]


class Key(Struct):
    key: str
    actor: str
    human: bool
    role: Role
    runtime: str | None
    session_id: str | None
    created_at: datetime
    revoked_at: datetime | None
    subject: str | None = None
    """Set if the key has no token, and stands for a subject of the sign-on provider."""
    task: str | None = None
    """Set on a session's key, which acts on no other task."""


class Keys(Struct):
    keys: list[Key]


class KeyName(Struct):
    workspace: str
    key: str


class Credential(Struct):
    """A new key. The token is shown this once."""

    workspace: str
    key: str
    token: str

    def __repr__(self) -> str:
        return f"Credential(workspace={self.workspace!r}, key={self.key!r})"


class Workspace(Struct):
    workspace: str
    seq: int
    settings: dict[str, Any]
    caller: Key


class Configured(Struct):
    settings: dict[str, Any]


class DeadLetter(Struct):
    id: str
    key: str
    client: str
    received_at: datetime
    code: str
    reason: str
    size: int
    excerpt: str
    replayed_at: datetime | None = None
    replayed_by: str | None = None


class OpenedDeadLetter(Struct):
    dead_letter: DeadLetter
    body: str
    """Once it is replayed, the body that was sent. Bytes that are not UTF-8 are escaped."""
    whole: bool
    """False if only the start of a long body was kept."""


class Replayed(Struct):
    dead_letter: DeadLetter
    replies: list[dict[str, Any]]
    """The writer's reply to each of its commands."""


class DeadLetters(Struct):
    dead_letters: list[DeadLetter]


class AgentNames(Struct):
    agents: list[str]


class Agents(Struct):
    agents: list[AgentReport]


class Launches(Struct):
    launches: list[Launch]


class OneLaunch(Struct):
    launch: Launch


class Reservation(OneLaunch):
    fence: int | None
    commits: dict[str, str] = field(default_factory=dict)
    """By task: the dependencies' work that its worktree must have, or the task's own to review."""
    resumed: bool = False
    """An earlier lease on this step was never recorded, so the step may have been done."""


class TranscriptPage(Struct):
    session: str | None
    """Null if the task has had none."""
    sessions: list[str]
    """All of the task's that have a transcript, also those that its `launches` no longer list."""
    entries: list[TranscriptEntry]
    more: bool
    live: bool
    """Whether the session can still add to it."""
