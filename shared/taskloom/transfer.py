"""Bringing tasks in and taking them out: the command and the queries, with their results."""

from typing import Annotated, Final, Literal, Self

from msgspec import Struct
from pydantic import Field, model_validator

from taskloom import limits
from taskloom.commands import AdminCommand, TaskFields
from taskloom.fields import (
    AnyStatus,
    Counter,
    Dependencies,
    Labels,
    Lines,
    Moment,
    NewId,
    Reference,
    Several,
    Statement,
    Text,
)
from taskloom.lifecycle import HELD, Kind, Status
from taskloom.queries import Query
from taskloom.request import Input
from taskloom.results import Note, NoteKind
from taskloom.task import Task

#: So that one import command holds the writer up for no longer than one full message does.
IMPORTED_AT_ONCE: Final = limits.MESSAGE_REQUESTS

Attempts = Annotated[int, Field(ge=0, le=2**30)]


class Imported(Struct):
    created: int
    notes: int


class NumberedTask(Struct):
    number: int
    """The `seq` of its creation."""
    task: Task


class ExportedTasks(Struct):
    tasks: list[NumberedTask]
    more: bool
    seq: int
    """Exactly the position in the log that this page shows."""


class ExportedNotes(Struct):
    notes: list[Note]
    more: bool


class ImportedNote(Input):
    text: Statement
    kind: NoteKind = NoteKind.NOTE
    actor: Reference | None = None
    """Any name. The default is the caller's."""
    attempt: Attempts = 0
    created_at: Moment | None = None


class ImportedTask(TaskFields):
    """A task with its history. Its project and dependencies must exist, or come before it."""

    id: NewId
    status: AnyStatus = Status.PENDING
    """Dependencies and `hold` decide between pending and blocked, and its tasks for a project."""
    until_settled: Dependencies = Field(default_factory=list)
    """The dependencies that a cancellation also meets."""
    hold: Statement | None = None
    hold_by: Reference | None = None
    assigned_to: Reference | None = None
    """On open work: an actor of the workspace for whom no sessions are launched."""
    assignee: Reference | None = None
    attempt: Attempts = 0
    claim_labels: Labels = Field(default_factory=dict)
    summary: Text | None = None
    deliverables: Lines = Field(default_factory=list)
    approved_by: Reference | None = None
    retry_count: Attempts = 0
    created_by: Reference | None = None
    created_at: Moment | None = None
    updated_at: Moment | None = None
    claimed_at: Moment | None = None
    completed_at: Moment | None = None
    retry_at: Moment | None = None
    notes: Several[ImportedNote] = Field(default_factory=list)

    @model_validator(mode="after")
    def _fits_its_status(self) -> Self:
        if self.kind is Kind.PROJECT and (self.hold or self.status in HELD | {Status.FAILED}):
            raise ValueError("a project cannot be held, on hold or failed")
        if self.status in HELD and self.assignee is None:
            raise ValueError(f"a task that is {self.status} needs an `assignee`")
        return self


class Addition(Input):
    """What a task that exists gains."""

    task: Reference
    depends_on: Dependencies = Field(default_factory=list)
    until_settled: Dependencies = Field(default_factory=list)
    notes: Several[ImportedNote] = Field(default_factory=list)


_AT_ONCE: Final = Field(max_length=IMPORTED_AT_ONCE, fail_fast=True)


class ImportTasks(AdminCommand):
    """Create tasks with their statuses, times and notes: all or nothing. It launches nothing."""

    returns = Imported
    type: Literal["task.import"] = "task.import"
    tasks: Annotated[list[ImportedTask], _AT_ONCE] = Field(default_factory=list)
    additions: Annotated[list[Addition], _AT_ONCE] = Field(default_factory=list)
    """Applied after `tasks`."""
    completions: dict[Reference, Moment] = Field(default_factory=dict)
    """The `completed_at` for each project that exists, should these tasks complete it."""


class ExportTasks(Query):
    """Read tasks in bulk, in the order of their ids."""

    returns = ExportedTasks
    type: Literal["task.export"] = "task.export"
    after: Reference | None = None
    """The id of the last task that the caller has."""
    changed_since: Counter = 0
    """Only tasks that may have changed after this `seq`."""


class ExportNotes(Query):
    """Read the notes of all tasks in bulk, by task and then oldest first."""

    returns = ExportedNotes
    type: Literal["note.export"] = "note.export"
    after_task: Reference | None = None
    after: Counter = 0
    """With `after_task`: the `task` and `seq` of the last note that the caller has."""
