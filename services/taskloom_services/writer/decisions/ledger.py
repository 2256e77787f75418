"""What the writer knows of one workspace, and what it has decided and not yet committed."""

import heapq
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Final, NamedTuple

from msgspec import Struct

from taskloom.agent import Agent
from taskloom.commands import WorkspaceSettings
from taskloom.lifecycle import Status
from taskloom.results import Actor, Key, Note
from taskloom_services.writer.decisions.missing import Pool
from taskloom_services.writer.decisions.record import Rank, Record

#: So many of the pools that were last claimed from keep their queues from commit to commit.
QUEUES_KEPT: Final = 4
QUEUE_TASKS_KEPT: Final = 5_000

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

    opened_at: datetime | None = None
    """None for one that must not outlast its batch."""
    heap: list[tuple[Rank, str]] = field(default_factory=list)
    read_to: Rank = (-1, 0)
    exhausted: bool = False
    pending_seen: int = 0

    def offer(self, tasks: Iterable[Record | None]) -> None:
        for task in tasks:
            if task is not None and task.status is Status.PENDING:
                heapq.heappush(self.heap, (task.rank, task.id))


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
        scheduled_until: datetime | None = None,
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
        self._scheduled_until = scheduled_until
        """No pending task is scheduled for later."""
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
            if scheduled_at := task.scheduled_at:
                self._scheduled_until = max(scheduled_at, self._scheduled_until or scheduled_at)

    def is_pending(self, task_id: str) -> bool:
        task = self.tasks[task_id]
        return task is not None and task.status is Status.PENDING

    def ready_queue(self, pool: Pool, now: datetime) -> ReadyQueue:
        """With the pending tasks that the stored list may lack."""
        queue = self.ready.pop(pool, None)
        if queue is None:
            queue = ReadyQueue(now)
            queue.offer(map(self.tasks.get, self.unsettled.pending))
        self.ready[pool] = queue
        queue.offer(map(self.tasks.get, self.changes.pending[queue.pending_seen :]))
        queue.pending_seen = len(self.changes.pending)
        return queue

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
        latest = list(self.ready.items())[-QUEUES_KEPT:]
        self.ready = {pool: queue for pool, queue in latest if self._can_keep(queue)}
        for queue in self.ready.values():
            queue.offer(map(self.tasks.get, self.changes.pending[queue.pending_seen :]))
            queue.pending_seen = 0
        self.unsettled, self.changes = self.changes, Changes(self.seq)
        self.assignments.clear()
        self.other_workspaces.clear()

    def _can_keep(self, queue: ReadyQueue) -> bool:
        """A queue hears of every change to a task, but not of a schedule that time has met."""
        return (
            queue.opened_at is not None
            and queue.opened_at >= (self._scheduled_until or queue.opened_at)
            and len(queue.heap) + len(self.changes.pending) <= QUEUE_TASKS_KEPT
        )
