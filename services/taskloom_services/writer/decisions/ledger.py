"""What the writer knows of one workspace, and what it has decided and not yet committed."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from msgspec import Struct

from taskloom.agent import Agent
from taskloom.commands import WorkspaceSettings
from taskloom.lifecycle import Status
from taskloom.results import Actor, Key, Note
from taskloom_services.writer.decisions.missing import Pool
from taskloom_services.writer.decisions.record import Rank, Record

#: The counter never gets to a number with more digits.
_NUMBERED: Final = re.compile("T-([0-9]{1,18})")


class LoggedEvent(Struct, gc=False):
    seq: int
    type: str
    subject: str
    body: bytes


class NewKey(NamedTuple):
    workspace: str
    key: Key
    secret_hash: str


class RevokedKey(NamedTuple):
    key: Key


class NewWorkspace(NamedTuple):
    name: str


class Transcript(NamedTuple):
    task: str
    session: str
    entries: dict[int, bytes]
    """By number."""


Administration = NewKey | RevokedKey | NewWorkspace | WorkspaceSettings | Agent | Transcript


@dataclass
class Changes:
    """Everything that the next commit writes."""

    seq_before: int
    tasks_before: dict[str, Record | None] = field(default_factory=dict)
    events: list[LoggedEvent] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    administration: list[Administration] = field(default_factory=list)
    pending: list[str] = field(default_factory=list)
    """The tasks that were left pending, in order. The stored ready list does not have them."""


@dataclass
class ReadyQueue:
    """One pool's candidates: the stored ready list as far as it was read, and `Changes.pending`."""

    heap: list[tuple[Rank, str]] = field(default_factory=list)
    read_to: Rank = (-1, 0)
    exhausted: bool = False
    pending_seen: int = 0


class Ledger:
    """A cache that cannot go stale, because only its owner writes the workspace.

    With each task come its projects, and the ids of its dependents and members.
    """

    def __init__(
        self,
        workspace: str,
        *,
        settings: WorkspaceSettings,
        seq: int = 0,
        next_number: int = 1,
        highest_number: int = 0,
        actors: Iterable[Actor] = (),
    ) -> None:
        self.workspace = workspace
        self.source = f"/taskloom/{workspace}"
        """What its events name as theirs."""
        self.settings = settings
        self.seq = seq
        self.next_number = next_number
        self.highest_number = highest_number
        """No task has an id of the counter's form with a higher number."""
        self.actors = {actor.name: actor for actor in actors}
        self.agents: dict[str, Agent] = {}
        # In these three, None records that there is no such thing.
        self.tasks: dict[str, Record | None] = {}
        self.keys: dict[str, Key | None] = {}
        self.other_workspaces: dict[str, str | None] = {}
        # These two only grow, so that a refusal has nothing to undo. Readers check each entry.
        self.dependents: defaultdict[str, set[str]] = defaultdict(set)
        self.members: defaultdict[str, set[str]] = defaultdict(set)
        self.ready: dict[Pool, ReadyQueue] = {}
        self.assignments: dict[str, list[str]] = {}
        self.changes = Changes(seq)
        self.unsettled = Changes(seq)
        """The changes of the commit under way, which the database may not show yet."""

    def put(self, task: Record) -> None:
        before = self.tasks.get(task.id)
        if before is None and (numbered := _NUMBERED.fullmatch(task.id)):
            self.highest_number = max(self.highest_number, int(numbered[1]))
        self.changes.tasks_before.setdefault(task.id, before)
        self.tasks[task.id] = task
        if task.status is Status.PENDING:
            self.changes.pending.append(task.id)

    def administer(self, change: Administration) -> None:
        self.changes.administration.append(change)
        match change:
            case WorkspaceSettings():
                self.settings = change
            case Agent(name=name):
                self.agents[name] = change
                self.actors.setdefault(name, Actor(name, human=False))
            case NewWorkspace(name):
                self.other_workspaces[name] = name
            case RevokedKey(key):
                self.keys[key.key] = key
            case NewKey(workspace, key) if workspace == self.workspace:
                self.keys[key.key] = key
                self.actors[key.actor] = Actor(key.actor, key.human, key.subject)

    def committed(self) -> None:
        self.unsettled, self.changes = self.changes, Changes(self.seq)
        self.ready.clear()
        self.assignments.clear()
        self.other_workspaces.clear()
