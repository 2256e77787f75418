"""The neutral model: what every reader gives, and what planning decides about it."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Final, NamedTuple

from taskloom.task import Task

Json = dict[str, Any]

#: The two types of link that have a meaning here. Any other keeps its source's name.
DEPENDENCY: Final = "dependency"
PARENT: Final = "parent"
#: A dependency as seen from its other end. Planning turns it round.
BLOCKS: Final = "blocks"


class Reason(StrEnum):
    """Why a row or a link was changed or skipped."""

    UNREADABLE = "unreadable"
    NOT_A_TASK = "not_a_task"
    TOMBSTONE = "tombstone"
    DUPLICATE = "duplicate"
    ALREADY_HERE = "already_here"
    DIFFERS_HERE = "differs_here"
    ID_TAKEN = "id_taken"
    NEW_ID = "new_id"
    STATUS = "status"
    ROLL_UP = "roll_up"
    ACTOR = "actor"
    VALUE = "value"
    ROW_SKIPPED = "row_skipped"
    DANGLING = "dangling"
    CYCLE = "cycle"
    SECOND_PARENT = "second_parent"
    NOT_A_PROJECT = "not_a_project"
    LIMIT = "limit"
    OTHER_TYPE = "other_type"


class Finding(NamedTuple):
    reason: Reason
    detail: str


@dataclass(slots=True)
class Link:
    type: str
    target: str
    """As the source names it, until planning has found the task's id."""
    settled: bool | None = None
    """Whether a cancellation meets it. None leaves that to the workspace's setting."""
    dropped: Finding | None = None
    row: "Row | None" = None
    """The target's, once planning has found it in the source."""


@dataclass(slots=True, eq=False)
class Row:
    place: str
    """The file, and the line or the entry."""
    id: str = ""
    fields: Json = field(default_factory=dict)
    """Those of `ImportedTask`, other than its id, links and notes."""
    links: list[Link] = field(default_factory=list)
    notes: list[Json] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    """What else a link may call it."""
    original: Json = field(default_factory=dict)
    """The source's values that could not be kept. They become `metadata.imported`."""
    native: bool = False
    """Taskloom wrote it, so its state already obeys our rules."""
    existing: Task | None = None
    changes: list[Finding] = field(default_factory=list)
    skipped: Finding | None = None

    @classmethod
    def unusable(cls, place: str, reason: Reason, detail: str) -> "Row":
        return cls(place, skipped=Finding(reason, detail))

    def change(self, reason: Reason, detail: str) -> None:
        self.changes.append(Finding(reason, detail))

    def set_aside(self, name: str) -> None:
        """Move a field to `metadata.imported`."""
        if name in self.fields:
            self.original.setdefault(name, self.fields.pop(name))

    def kept_links(self, link_type: str) -> list[Link]:
        return [link for link in self.links if link.type == link_type and not link.dropped]
