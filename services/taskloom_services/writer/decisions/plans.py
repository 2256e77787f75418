"""Creating a project with its tasks, or appending to one."""

import contextlib
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Final

from taskloom import errors
from taskloom.commands import CreateProject, PlannedTask
from taskloom.lifecycle import Kind
from taskloom.validation import blame_item, plan_label
from taskloom_services.writer.decisions import claims, creation, editing, links
from taskloom_services.writer.decisions.cycles import refuse_cycles
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Result, Turn

#: These mean nothing on a project itself, so on a plan they go to each task that does not say.
PLAN_DEFAULTS: Final = frozenset(
    {"priority", "scheduled_at", "timeout_minutes", "review_required", "reviewer"}
    | {"max_retries", "retry_delay_minutes"}
)


def create_project(turn: Turn, command: CreateProject) -> Result:
    planned = _with_defaults(command)
    turn.need(_mentioned_ids(command))
    project, is_new = _project(turn, command)
    existing = _existing(turn, project, planned) if command.skip_existing else {}
    new = _new_tasks(turn, planned, existing)
    ids = [(existing.get(index) or new[index]).id for index in range(len(planned))]

    if is_new:
        links.add_edges(turn, project, command.depends_on, command.until)
        links.join_project(turn, project, command.parent)
    for index, task in new.items():
        with _naming(index, planned[index]):
            if edges := _edges(index, planned[index], ids):
                links.add_edges(turn, task, edges, planned[index].until or command.until)
            links.join_project(turn, task, planned[index].project or project.id)
    created = [project] * is_new + list(new.values())
    labels = {
        task.id: plan_label(i, None, task.title) for i, task in new.items() if not planned[i].id
    }
    refuse_cycles(turn, created, labels)
    _check_nesting(turn, project, planned, new)
    for task in _projects_first(turn, created):
        creation.log_creation(turn, task)
    for index, task in new.items():
        if planned[index].assign_to is not None:
            with _naming(index, planned[index]):
                claims.assign_new(turn, task, planned[index])
    relinked = _relink(turn, command, project, existing, ids, labels)
    return {
        "project": turn.task(project.id),
        "tasks": list(new.values()),
        "existing_tasks": [task.id for task in existing.values()],
        "relinked_tasks": relinked,
    }


def _with_defaults(command: CreateProject) -> list[PlannedTask]:
    defaults = {name: getattr(command, name) for name in command.model_fields_set & PLAN_DEFAULTS}
    if not defaults:
        return command.tasks
    return [
        task
        if task.kind is Kind.PROJECT
        else task.model_copy(
            update={k: defaults[k] for k in defaults.keys() - task.model_fields_set}
        )
        for task in command.tasks
    ]


def _mentioned_ids(command: CreateProject) -> Iterator[str]:
    yield from filter(None, (command.task, command.project, command.parent, *command.depends_on))
    yield from creation.named_ids(command.tasks)


def _project(turn: Turn, command: CreateProject) -> tuple[Record, bool]:
    if command.project is not None:
        return turn.project(command.project), False
    if command.task is not None and command.skip_existing and turn.find(command.task):
        return turn.project(command.task), False
    project_id = command.task or creation.next_id(turn, {task.id for task in command.tasks})
    unscheduled = command.model_copy(update={"scheduled_at": None})
    return creation.new_task(turn, project_id, unscheduled), True


def _existing(turn: Turn, project: Record, planned: list[PlannedTask]) -> dict[int, Record]:
    """The planned tasks that the project already has, by their position in the plan."""
    chosen = {task.id for task in planned}
    by_id = {member.id: member for member in turn.descendants(project)}
    by_title: defaultdict[str, deque[Record]] = defaultdict(deque)
    for member in by_id.values():
        if member.id not in chosen:
            by_title[member.title].append(member)
    found = {}
    for index, task in enumerate(planned):
        if task.id in by_id:
            found[index] = by_id.pop(task.id)
        elif task.id is None and by_title[task.title]:
            found[index] = by_title[task.title].popleft()
    return found


def _new_tasks(
    turn: Turn, planned: list[PlannedTask], existing: dict[int, Record]
) -> dict[int, Record]:
    chosen = {task.id for task in planned}
    creation.need_ids(turn, sum(task.id is None for task in planned))
    new = {}
    for index, task in enumerate(planned):
        if index not in existing:
            with _naming(index, task):
                new[index] = creation.new_task(
                    turn, task.id or creation.next_id(turn, chosen), task
                )
    return new


def _edges(index: int, task: PlannedTask, ids: list[str]) -> list[str]:
    for target in task.depends_on_indices:
        if target == index:
            raise errors.SelfDependency(
                f"It depends on its own index, {index}.", "Drop that index."
            )
        if not 0 <= target < len(ids):
            raise errors.InvalidDependencyIndex(
                f"The index {target} is outside the plan's {len(ids)} tasks.",
                f"Indices run from 0 to {len(ids) - 1}.",
                dependency_index=target,
            )
    return [*task.depends_on, *(ids[target] for target in task.depends_on_indices)]


def _check_nesting(
    turn: Turn, project: Record, planned: list[PlannedTask], new: dict[int, Record]
) -> None:
    links.check_depth(turn, project)
    nested = [(i, task) for i, task in new.items() if task.is_project or task.project != project.id]
    # Projects first: until their depth is checked, each task's way up may be as long as the plan.
    for index, task in sorted(nested, key=lambda entry: not entry[1].is_project):
        with _naming(index, planned[index]):
            if task.is_project:
                links.check_depth(turn, task)
            _check_inside(turn, task, project)


def _relink(
    turn: Turn,
    command: CreateProject,
    project: Record,
    existing: dict[int, Record],
    ids: list[str],
    labels: dict[str, str],
) -> list[str]:
    """Give the existing tasks the dependencies that they lack, and return those that gained any."""
    gained: dict[int, Record] = {}
    for index, task in existing.items():
        planned = command.tasks[index]
        with _naming(index, planned):
            edges, until = _edges(index, planned, ids), planned.until or command.until
            if before := editing.add_lacking_edges(turn, task.id, edges, until):
                gained[index] = before
    old_project = editing.add_lacking_edges(turn, project.id, command.depends_on, command.until)
    relinked = [turn.task(each.id) for each in filter(None, (*gained.values(), old_project))]
    if not relinked:
        return []
    refuse_cycles(turn, relinked, labels)
    # Otherwise each nested project would start the plan again, to load what its tasks wait for.
    turn.need(each for task in (project, *turn.descendants(project)) for each in task.depends_on)
    for index, before in gained.items():
        with _naming(index, command.tasks[index]):
            editing.log_links(turn, before, turn.edit(before), "task.relinked")
    if old_project is not None:
        editing.log_links(turn, old_project, turn.edit(old_project), "task.relinked")
    return [task.id for task in relinked]


def _projects_first(turn: Turn, tasks: list[Record]) -> list[Record]:
    """In the plan's order, but with each task after its project, whose waits it inherits."""
    unplaced = {task.id: task for task in tasks}
    ordered = []
    for task in tasks:
        above = turn.ancestors(task) if task.project in unplaced else ()
        for each in reversed([task, *above]):
            if each.id in unplaced:
                ordered.append(unplaced.pop(each.id))
    return ordered


def _check_inside(turn: Turn, task: Record, project: Record) -> None:
    if all(ancestor.id != project.id for ancestor in turn.ancestors(task)):
        raise errors.InvalidCommand(
            f"Its `project`, {task.project}, is not inside {project.id}.",
            "Leave `project` out, or name a project of this plan.",
            field="project",
        )


@contextlib.contextmanager
def _naming(index: int, task: PlannedTask) -> Iterator[None]:
    """Make a refusal say which task of the plan it is about."""
    try:
        yield
    except errors.Refusal as refusal:
        blame_item(refusal, index, task.id, task.title)
        raise
