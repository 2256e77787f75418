"""From a plan as people type it to a `project.create`. Checking the values is the server's job."""

import re
from typing import Any, Final

from taskloom.errors import Refusal
from taskloom_services.cli.output import Json
from taskloom_services.importers.documents import Document, Location, with_literals
from taskloom_services.importers.ids import id_from

_SHAPE_HINT: Final = "A plan has a `title` and a list of `tasks`. See `taskloom plan --help`."
_OURS_TO_SET: Final = ("type", "task", "skip_existing", "deadline")
_CHOICES: Final = ("priority", "kind", "until")
_TIMES: Final = ("due", "scheduled_at")
_COMMA_SEPARATED: Final = ("depends_on", "depends_on_indices", "tags")


def to_command(document: Document) -> Json:
    content = _lower_case_names(document.parse())
    if not isinstance(content, dict) or not isinstance(content.get("tasks"), list):
        line = document.line_of(["tasks"])
        raise document.problem(line, "It has no list called `tasks`.", _SHAPE_HINT)
    for name in _OURS_TO_SET:
        if name in content:
            line = document.line_of([name])
            raise document.problem(line, f"`{name}` is not a field of a plan.", _SHAPE_HINT)
    tasks = [_task(entry) for entry in content.pop("tasks")]
    fields = _fields({name: value for name, value in content.items() if not name.startswith("x-")})
    if not fields.keys() & {"title", "project"}:
        raise document.problem(document.line_of(["title"]), "It has no `title`.", _SHAPE_HINT)
    if "id" in fields:
        fields["task"] = fields.pop("id")
    elif "project" not in fields and isinstance(fields.get("title"), str):
        fields["task"] = id_from(fields["title"], "plan")
    return {**fields, "tasks": tasks, "skip_existing": True}


def locate(refusal: Refusal, document: Document) -> None:
    """Put the file and the line that the server's refusal is about into its message."""
    field = refusal.details.get("field") or ""
    if not field.startswith("tasks[") and (named := re.search(r"tasks\[\d+]", refusal.message)):
        field = f"{named[0]}.{field}"
    steps = re.findall(r"[^.\[\]]+", "id" if field == "task" else field)
    location: Location = [int(step) if step.isdecimal() else step for step in steps]
    line = document.line_of(location) if location else None
    in_the_plans_words = refusal.message.replace("`task`", "`id`")
    refusal.message = f"{document.place(line)}: {in_the_plans_words}"
    refusal.details = {**refusal.details, "file": document.name, "line": line}


def _task(entry: Any) -> Any:
    if isinstance(entry, dict):
        return _fields(_lower_case_names(entry))
    return {"title": entry or ""} if isinstance(entry, str | None) else entry


def _lower_case_names(typed: Any) -> Any:
    """Unless two names would become one: the server then refuses the odd one."""
    if not isinstance(typed, dict):
        return typed
    lowered = {name.lower(): value for name, value in typed.items()}
    return lowered if len(lowered) == len(typed) else typed


def _fields(typed: Json) -> Json:
    return {name: _value(name, value) for name, value in typed.items() if not _is_empty(value)}


def _value(name: str, value: Any) -> Any:
    if name == "metadata":
        return with_literals(value)
    if name in _CHOICES and isinstance(value, str):
        return value.strip().lower()
    if name in _TIMES and isinstance(value, str) and not re.match(r"\d{4}-\d\d-\d\d", value):
        from taskloom_services.importers.times import certain_date

        return certain_date(value) or value
    if name in _COMMA_SEPARATED and isinstance(value, str):
        value = [item.strip() for item in value.split(",")]
    return [item for item in value if not _is_empty(item)] if isinstance(value, list) else value


def _is_empty(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())
