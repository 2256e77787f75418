"""Writing a workspace out. Every format is made from the same records."""

from typing import Final

from msgspec import to_builtins

from taskloom.results import Note
from taskloom.task import Task
from taskloom.transfer import ImportedNote, ImportedTask
from taskloom_services.importers.ordering import Graph
from taskloom_services.importers.rows import Json
from taskloom_services.importers.values import is_empty

_LEADING: Final = ("id", "title", "status")
#: All that an import takes. The rest of a task is worked out, or belongs to a running session.
FIELDS: Final = tuple(
    name for name in dict.fromkeys([*_LEADING, *ImportedTask.model_fields]) if name != "until"
)
_TASK_FIELDS: Final = tuple(name for name in FIELDS if name != "notes")
_NOTE_FIELDS: Final = tuple(ImportedNote.model_fields)


def records_of(tasks: dict[str, Task], notes: dict[str, list[Note]]) -> list[Json]:
    """In the order in which an import creates them, so that exporting again gives the same."""
    order = Graph(tasks.values()).order(tasks)
    return [_record(tasks[task], notes.get(task, [])) for task, is_end in order if not is_end]


def _record(task: Task, notes: list[Note]) -> Json:
    fields = {name: getattr(task, name) for name in _TASK_FIELDS}
    fields["timeout_minutes"] = float(task.timeout_minutes)
    fields["notes"] = [{name: getattr(note, name) for name in _NOTE_FIELDS} for note in notes]
    record: Json = to_builtins({k: value for k, value in fields.items() if not is_empty(value)})
    return record
