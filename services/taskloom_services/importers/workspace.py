"""Reading what a workspace holds."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Final, Protocol, Self

from msgspec import convert

from taskloom.errors import Unavailable
from taskloom.lifecycle import RIGHTS, Role, Until
from taskloom.messages import require_role
from taskloom.results import Keys, Note
from taskloom.task import Task
from taskloom.transfer import ExportedNotes, ExportedTasks, NumberedTask
from taskloom_services.importers.rows import Json

CATCH_UP_ROUNDS: Final = 50


class Server(Protocol):
    def query(self, name: str, /, **fields: Any) -> Json: ...


@dataclass
class Workspace:
    """What an import has to fit in with."""

    caller: str
    default_until: Until = Until.COMPLETED
    workers: set[str] = field(default_factory=set)
    """The actors that have a key with which to finish a task, and get no sessions."""
    actors: set[str] = field(default_factory=set)
    tasks: dict[str, Task] = field(default_factory=dict)
    notes: dict[str, list[Note]] = field(default_factory=dict)

    @classmethod
    def read(cls, server: Server) -> Self:
        about = server.query("workspace.get")
        require_role(Role(about["caller"]["role"]), Role.ADMIN, "Importing")
        keys = convert(server.query("key.list"), Keys).keys
        launched = {agent["name"] for agent in server.query("agent.list")["agents"]}
        working = (
            key.actor
            for key in keys
            if not (key.revoked_at or key.session_id) and Role.WORKER in RIGHTS[key.role]
        )
        tasks, notes = read_snapshot(server)
        return cls(
            about["caller"]["actor"],
            Until(about["settings"]["dependency_until"]),
            set(working) - launched,
            {key.actor for key in keys} | launched,
            tasks,
            notes,
        )


def read_snapshot(server: Server) -> tuple[dict[str, Task], dict[str, list[Note]]]:
    """Every task, oldest first, and their notes, all as they were at one position in the log.

    Pages are read at different moments, so what changed meanwhile is read again, until that fits
    in one page. No transaction stays open on the server.
    """
    found: dict[str, NumberedTask] = {}
    since = 0
    for _ in range(CATCH_UP_ROUNDS):
        pages = list(_task_pages(server, since))
        found |= {each.task.id: each for page in pages for each in page.tasks}
        since = pages[0].seq
        if pages[-1].seq == since:
            oldest_first = sorted(found.values(), key=lambda each: each.number)
            return {each.task.id: each.task for each in oldest_first}, _notes(server, since)
    raise Unavailable(
        "The workspace changes faster than it can be read.", "Try again when it is quieter."
    )


def _task_pages(server: Server, since: int) -> Iterable[ExportedTasks]:
    after = None
    while True:
        page = convert(server.query("task.export", after=after, changed_since=since), ExportedTasks)
        yield page
        if not page.more:
            return
        after = page.tasks[-1].task.id


def _notes(server: Server, up_to: int) -> dict[str, list[Note]]:
    notes = defaultdict(list)
    position: Json = {}
    while True:
        page = convert(server.query("note.export", **position), ExportedNotes)
        for note in page.notes:
            if note.seq <= up_to:
                notes[note.task].append(note)
        if not page.more:
            return dict(notes)
        position = {"after_task": page.notes[-1].task, "after": page.notes[-1].seq}
