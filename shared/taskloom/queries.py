"""Every query, declared once."""

from typing import Annotated, ClassVar, Final, Literal

from pydantic import Field, StringConstraints

from taskloom import limits, results
from taskloom.fields import (
    Counter,
    Moment,
    PageSize,
    Reference,
    Several,
    Statuses,
    Tags,
    Text,
    WaitSeconds,
)
from taskloom.lifecycle import CLOSED, PRIORITY_RANK, Kind, Priority, Role
from taskloom.request import Request
from taskloom.task import Task

DEFAULT_WAIT_SECONDS: Final = 30

Cursor = Annotated[
    str, StringConstraints(pattern=rf"^[0-9]-[A-Za-z0-9._-]{{1,{limits.ID_CHARACTERS}}}$")
]


def cursor_after(task: Task) -> str:
    """Where a list goes on. It holds the priority, which may have changed by the next page."""
    return f"{PRIORITY_RANK[task.priority]}-{task.id}"


class Query(Request):
    role: ClassVar[Role] = Role.VIEWER


class TaskQuery(Query):
    task: Reference


class GetTask(TaskQuery):
    """Read one task."""

    returns = results.OneTask
    type: Literal["task.get"] = "task.get"


class ListTasks(Query):
    """List the tasks that match every filter, oldest first; ready ones by priority, then age."""

    returns = results.TaskPage
    type: Literal["task.list"] = "task.list"
    status: Statuses = Field(default_factory=list)
    ready: bool | None = None
    stuck: bool | None = None
    overdue: bool | None = None
    priority: Several[Priority] = Field(default_factory=list)
    kind: Several[Kind] = Field(default_factory=list)
    assignee: Reference | None = None
    unassigned: bool | None = None
    project: Reference | None = None
    """The tasks of this project and of those nested in it."""
    exclude_projects: Several[Reference] = Field(default_factory=list)
    """Leave out these projects, and all that is in them."""
    completed_since: Moment | None = None
    """Only tasks that were completed, or failed, at this time or later."""
    tags: Tags = Field(default_factory=list)
    """Only tasks that have all of these."""
    search: Annotated[str, StringConstraints(max_length=limits.TITLE_CHARACTERS)] | None = None
    """Each word must begin a word of the task's id, title, description or tags."""
    newest_first: bool = False
    """Reverse the order by age."""
    limit: PageSize = 50
    cursor: Cursor | None = None


class Why(TaskQuery):
    """Find the root causes that keep a task from moving."""

    returns = results.Explanation
    type: Literal["task.why"] = "task.why"


class GetBrief(TaskQuery):
    """Read what an agent needs to start or resume a task."""

    returns = results.Brief
    type: Literal["task.brief"] = "task.brief"
    size: Annotated[int, Field(ge=4 * limits.KIB, le=limits.TEXT_BYTES)] = limits.BRIEF_BYTES
    """The most bytes that its `text` may have."""


class Wait(TaskQuery):
    """Read a task as soon as it has one of these statuses, or when the time is up."""

    returns = results.Waited
    type: Literal["task.wait"] = "task.wait"
    status: Annotated[Statuses, Field(min_length=1)] = Field(default_factory=lambda: sorted(CLOSED))
    wait_seconds: WaitSeconds = DEFAULT_WAIT_SECONDS


class ListNotes(TaskQuery):
    """List a task's notes, oldest first."""

    returns = results.NotePage
    type: Literal["note.list"] = "note.list"
    after: Counter = 0
    """The `seq` of the last note that the caller has."""
    limit: PageSize = limits.PAGE_ITEMS


class ListEvents(Query):
    """Replay the log."""

    returns = results.EventPage
    type: Literal["event.list"] = "event.list"
    task: Reference | None = None
    event_type: Several[Reference] = Field(default_factory=list)
    after: Counter = 0
    limit: PageSize = limits.PAGE_ITEMS


class GetProjectStatus(Query):
    """Sum up a project, nested projects included."""

    returns = results.ProjectStatus
    type: Literal["project.status"] = "project.status"
    project: Reference


class GetBoard(Query):
    """Read the board."""

    returns = results.Board
    type: Literal["board.get"] = "board.get"


class GetOutlook(Query):
    """Count the tasks that are ready, and those that can become so with nobody stepping in."""

    returns = results.Outlook
    type: Literal["work.outlook"] = "work.outlook"
    project: Reference | None = None
    kind: Kind | None = None
    tags: Tags = Field(default_factory=list)


class GetWorkspace(Query):
    """Read the workspace's settings, and who the caller is."""

    returns = results.Workspace
    type: Literal["workspace.get"] = "workspace.get"


class ListActors(Query):
    """List the workspace's actors."""

    returns = results.Actors
    type: Literal["actor.list"] = "actor.list"


class ListKeys(Query):
    """List the workspace's keys, revoked ones too."""

    role = Role.ADMIN
    returns = results.Keys
    type: Literal["key.list"] = "key.list"


class ListDeadLetters(Query):
    """List the workspace's latest unreadable messages, and commands that failed with INTERNAL."""

    role = Role.ADMIN
    returns = results.DeadLetters
    type: Literal["dead_letter.list"] = "dead_letter.list"
    limit: PageSize = 50


class DeadLetterQuery(Query):
    role = Role.ADMIN

    letter: Annotated[str, Field(pattern=r"^[0-9a-f]{16}$")]
    """The dead letter's id."""


class GetDeadLetter(DeadLetterQuery):
    """Read a dead letter with its body."""

    returns = results.OpenedDeadLetter
    type: Literal["dead_letter.get"] = "dead_letter.get"


class ReplayDeadLetter(DeadLetterQuery):
    """Send a dead letter to the writer as its first sender. A repeat applies nothing twice."""

    returns = results.Replayed
    type: Literal["dead_letter.replay"] = "dead_letter.replay"
    body: Text | None = None
    """A corrected message: the JSON of one command, or of an array of them."""


class DiscardDeadLetter(DeadLetterQuery):
    """Delete a dead letter, if it still exists."""

    returns = results.Nothing
    type: Literal["dead_letter.discard"] = "dead_letter.discard"


class ListAgents(Query):
    """List the agents that dispatchers have registered, with their sessions and spending."""

    returns = results.Agents
    type: Literal["agent.list"] = "agent.list"


class ListLaunches(Query):
    """List a dispatcher's unfinished work: its own launches, and those that it has a slot for."""

    returns = results.Launches
    type: Literal["launch.list"] = "launch.list"
    dispatcher: Reference


class ListTranscript(TaskQuery):
    """Replay a session's transcript. A very long one is cut off."""

    returns = results.TranscriptPage
    type: Literal["transcript.list"] = "transcript.list"
    session: Reference | None = None
    """The default is the task's latest."""
    after: Counter = 0
    """The `number` of the last entry that the caller has."""
    limit: PageSize = limits.PAGE_ITEMS
