"""One command's view of the ledger. Its changes stay apart until they are accepted."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from math import inf
from typing import Any

from msgspec import Struct

from taskloom.errors import ActorNotFound, NotAProject, ProjectNotFound, TaskNotFound
from taskloom.lifecycle import RIGHTS, Role, Status
from taskloom.overview import passing_fields
from taskloom.results import Actor, Key, Note, NoteKind
from taskloom.wire import to_json
from taskloom_services.writer.decisions import missing
from taskloom_services.writer.decisions.ledger import Administration, Ledger, LoggedEvent
from taskloom_services.writer.decisions.missing import Missing
from taskloom_services.writer.decisions.record import Record

Result = dict[str, Any]


class TakesLong(Exception):
    """The decision has used up its looks. Its caller runs it again where it holds up nobody."""


class _CloudEvent(Struct, gc=False, omit_defaults=True):
    """`taskloom.Event`, in the form that is the fastest to make and to write."""

    specversion: str
    id: str
    source: str
    type: str
    subject: str
    time: datetime
    data: dict[str, Any]
    traceparent: str | None = None


class Turn:
    def __init__(
        self, ledger: Ledger, caller: Key, now: datetime, up_since: datetime, looks: float = inf
    ) -> None:
        """`looks` is how often the decision may look at a task."""
        self._looks = looks
        self.ledger = ledger
        self.caller = caller
        self.now = now
        self.up_since = up_since
        """Since when the server has been taking commands without a break."""
        self.traceparent: str | None = None
        self.seq = ledger.seq
        self.next_number = ledger.next_number
        self.administration: list[Administration] = []
        self._drafts: dict[str, Record] = {}
        self._events: list[_CloudEvent] = []
        self._notes: list[Note] = []

    @property
    def by_manager(self) -> bool:
        return Role.MANAGER in RIGHTS[self.caller.role]

    @property
    def drafts(self) -> list[Record]:
        return list(self._drafts.values())

    # Reading

    def find(self, task_id: str) -> Record | None:
        self._looks -= 1
        if self._looks < 0:
            raise TakesLong
        try:
            return self._drafts.get(task_id) or self.ledger.tasks[task_id]
        except KeyError:
            raise Missing(missing.Tasks([task_id])) from None

    def task(self, task_id: str) -> Record:
        task = self.find(task_id)
        if task is None:
            raise TaskNotFound.named(task_id)
        return task

    def project(self, project_id: str) -> Record:
        project = self.find(project_id)
        if project is None:
            raise ProjectNotFound.named(project_id)
        if not project.is_project:
            raise NotAProject.named(project_id)
        return project

    def actor(self, name: str) -> Actor:
        if name not in self.ledger.actors:
            raise ActorNotFound(
                f"There is no actor {name}.",
                "See `taskloom actors`, or add one with `taskloom key create NAME --role worker`.",
                actor=name,
            )
        return self.ledger.actors[name]

    def unloaded(self, ids: Iterable[str]) -> set[str]:
        return {each for each in ids if each not in self.ledger.tasks and each not in self._drafts}

    def need(self, ids: Iterable[str]) -> None:
        """Ask for many tasks at once. One by one, each would restart the decision."""
        if unloaded := self.unloaded(ids):
            raise Missing(missing.Tasks(unloaded))

    def dependents(self, tasks: Iterable[Record]) -> list[Record]:
        index = self.ledger.dependents
        ids = {task.id for task in tasks if task.id in index}
        if not ids:
            return []
        found = self._oldest_first({each for task_id in ids for each in index[task_id]})
        return [task for task in found if not ids.isdisjoint(task.depends_on)]

    def members(self, projects: Iterable[Record]) -> list[Record]:
        ids = {project.id for project in projects}
        found = self._oldest_first({m for each in ids for m in self.ledger.members.get(each, ())})
        return [task for task in found if task.project in ids]

    def descendants(self, project: Record) -> list[Record]:
        found: list[Record] = []
        level = [project]
        while level := self.members(level):
            found += level
        return found

    def ancestors(self, task: Record) -> Iterator[Record]:
        while task.project is not None:
            task = self.task(task.project)
            yield task

    def _oldest_first(self, ids: set[str]) -> list[Record]:
        self.need(ids)
        return sorted(filter(None, map(self.find, ids)), key=lambda task: (task.number, task.id))

    # Writing

    def add(self, task: Record) -> None:
        self._drafts[task.id] = task

    def edit(self, task: Record) -> Record:
        """The draft of a task, reconciled first. Changing it does not raise its version."""
        draft = self._drafts.get(task.id)
        if draft is None:
            draft = self._drafts[task.id] = self.task(task.id).draft()
        if not draft.status_logged:
            draft.status_logged = True
            self.emit("task.unblocked" if draft.status is Status.PENDING else "task.blocked", draft)
        return draft

    def change(self, task: Record) -> Record:
        """The draft of a task's next version."""
        draft = self.edit(task)
        draft.version += 1
        draft.updated_at = self.now
        return draft

    def emit(self, event_type: str, task: Record, **facts: Any) -> dict[str, Any]:
        """Log what just happened to a task, and return the event's data, to add to."""
        data = {
            "version": task.version,
            "status": task.status,
            "title": task.title,
            "assignee": task.assignee,
            "attempt": task.attempt,
            **passing_fields(task),
            **facts,
        }
        return self.announce(event_type, task.id, data)

    def emit_with_note(
        self, event_type: str, task: Record, kind: NoteKind, text: str | None, /, **facts: Any
    ) -> dict[str, Any]:
        """Log an event whose text, if it has one, is also a note."""
        data = self.emit(event_type, task, **facts)
        if text:
            data.update(text=text, note_kind=kind)
            self._notes.append(
                Note(self.seq, task.id, kind, self.caller.actor, task.attempt, self.now, text)
            )
        return data

    def emit_past_note(self, task: Record, note: Note) -> None:
        """Log a note that keeps the author and the time that it had elsewhere."""
        self.emit("task.noted", task, text=note.text, note_kind=note.kind, author=note.actor)
        note.seq = self.seq
        self._notes.append(note)

    def announce(self, event_type: str, subject: str, data: dict[str, Any]) -> dict[str, Any]:
        self.seq += 1
        data["seq"] = self.seq
        data["actor"] = self.caller.actor
        source, number = self.ledger.source, str(self.seq)
        self._events.append(
            _CloudEvent(
                "1.0", number, source, event_type, subject, self.now, data, self.traceparent
            )
        )
        return data

    def aside(self) -> "Turn":
        """A turn on the same ledger, to see what a command would do. Nobody accepts it."""
        return Turn(self.ledger, self.caller, self.now, self.up_since, self._looks)

    def accept(self) -> None:
        """Make the changes part of the ledger's next commit."""
        ledger = self.ledger
        for task in self._drafts.values():
            task.check_invariants()
        events = [LoggedEvent(e.data["seq"], e.type, e.subject, to_json(e)) for e in self._events]
        # Nothing below can fail, so the ledger never holds half a command.
        for task in self._drafts.values():
            ledger.put(task)
        for change in self.administration:
            ledger.administer(change)
        ledger.changes.events += events
        ledger.changes.notes += self._notes
        ledger.seq, ledger.next_number = self.seq, self.next_number
