"""Which recorded commits may land, and in what order."""

from graphlib import TopologicalSorter
from typing import Final

from taskloom.errors import InvalidTransition, Refusal
from taskloom.lifecycle import Kind, Status
from taskloom_services.cli.gateway import Gateway
from taskloom_services.cli.output import Json

NAMED_TASKS: Final = 10


def recorded_commit(task: Json) -> str | None:
    """None if no session has handed work over. Refuses while the record is still to come."""
    handover = (task.get("dispatch") or {}).get("handover")
    if handover and not handover.get("commit"):
        raise Refusal(
            f"The commit of {task['id']} is not recorded yet.",
            "Its dispatcher records it within moments: check that it runs, and try again.",
        )
    return str(handover["commit"]) if handover else None


def tasks_to_land(gateway: Gateway, name: str) -> list[Json]:
    """The task, or a project's tasks with dependencies first. Refuses unless all are completed."""
    root = gateway.query("task.get", task=name)["task"]
    tasks = [root]
    if root["kind"] == Kind.PROJECT:
        members = _in_dependency_order([root, *gateway.all_tasks(project=name)])
        tasks = [
            each
            for each in members
            if each["kind"] != Kind.PROJECT and each["status"] != Status.CANCELLED
        ]
    _check_completed(name, tasks)
    if root["status"] == Status.IN_REVIEW:
        _check_completed(name, [root])
    return tasks


def _check_completed(name: str, tasks: list[Json]) -> None:
    if not (unfinished := [each for each in tasks if each["status"] != Status.COMPLETED]):
        return
    states = ", ".join(f"{each['id']} is {each['status']}" for each in unfinished[:NAMED_TASKS])
    first = unfinished[0]["id"]
    hint = f"See what it waits for with `taskloom why {first}`."
    if unfinished[0]["status"] == Status.IN_REVIEW:
        hint = f"Review it, then `taskloom approve {first}`."
    raise InvalidTransition(
        f"Cannot land {name}, since only completed work lands: {states}.",
        hint,
        tasks=[each["id"] for each in unfinished],
    )


def _in_dependency_order(tasks: list[Json]) -> list[Json]:
    """A project counts as two steps, one before all of its members and one after them."""
    by_id = {task["id"]: task for task in tasks}
    order: TopologicalSorter[tuple[str, str]] = TopologicalSorter()
    for name, task in by_id.items():
        order.add((name, "start"), *((each, "end") for each in task["depends_on"] if each in by_id))
        order.add((name, "end"), (name, "start"))
        if (project := task["project"]) in by_id:
            order.add((name, "start"), (project, "start"))
            order.add((project, "end"), (name, "end"))
    return [by_id[name] for name, step in order.static_order() if step == "end"]
