"""Which events a command must leave in the log, going by its request and its reply alone."""

from typing import NamedTuple

from taskloom.lifecycle import MOVES

EVENT_OF = {name: move.event for name, move in MOVES.items()} | {
    "task.create": "task.created",
    "task.create_many": "task.created",
    "task.complete_many": "task.completed",
    "project.create": "task.created",
    "task.claim_next": "task.claimed",
    "task.note": "task.noted",
    "task.update": "task.updated",
}
TEXT_FIELDS = ("text", "summary", "reason", "feedback")

_OF_COMMANDS = set(EVENT_OF.values()) - {"task.assigned"}


class Effect(NamedTuple):
    actor: str
    type: str
    task: str
    mark: str | int
    """The title of a new task, the text that comes with the event, or else the task's version."""


def acknowledged_effects(entry):
    event_type = EVENT_OF.get(entry["request"]["type"])
    for asked, task in touched_tasks(entry) if event_type else ():
        if event_type == "task.created":
            yield Effect(entry["actor"], event_type, task["id"], asked["title"])
            continue
        submitted = event_type == "task.completed" and task["status"] == "in_review"
        logged_as = "task.submitted" if submitted else event_type
        yield Effect(entry["actor"], logged_as, task["id"], text_of(asked) or task["version"])


def touched_tasks(entry):
    """For each task that an acknowledged command changed: its part of the request and the reply."""
    request, result = entry["request"], entry["reply"]["result"]
    match request["type"]:
        case "task.create_many":
            created = ({"id": each} for each in result["created_tasks"])
            return zip(request["tasks"], created, strict=True)
        case "task.complete_many":
            statuses = dict.fromkeys(result["submitted_tasks"], "in_review")
            return [
                (each, {"id": each["task"], "status": statuses.get(each["task"], "completed")})
                for each in request["tasks"]
            ]
        case "project.create":
            members = zip(request["tasks"], result["tasks"], strict=True)
            return [(request, result["project"]), *members]
        case "task.claim_next":
            return [(request, task) for task in result["tasks"]]
    return [(request, result["task"])] if "task" in result else []


def logged_effect(event):
    data = event["data"]
    if event["type"] not in _OF_COMMANDS:
        return None
    mark = data["title"] if event["type"] == "task.created" else data.get("text", data["version"])
    return Effect(data["actor"], event["type"], event["subject"], mark)


def may_be_incidental(effect):
    """Any command on a task also logs what its dependencies have done to its status."""
    return effect.type in ("task.blocked", "task.unblocked") and isinstance(effect.mark, int)


def text_of(request):
    return next((request[name] for name in TEXT_FIELDS if name in request), None)
