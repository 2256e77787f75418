"""Adding and removing a task's edges, and putting it in a project."""

from collections.abc import Collection, Sequence

from taskloom import errors, limits
from taskloom.lifecycle import Status, Until
from taskloom_services.writer.decisions import checks, status
from taskloom_services.writer.decisions.record import Record
from taskloom_services.writer.decisions.turn import Turn


def add_edges(turn: Turn, task: Record, dependencies: Sequence[str], until: Until | None) -> None:
    """An edge that exists keeps its kind, unless `until` names another."""
    if task.id in dependencies:
        raise errors.SelfDependency(
            f"{task.id} cannot depend on itself.", "Drop that dependency.", task=task.id
        )
    turn.need(dependencies)
    known = set(task.depends_on)
    new = [turn.task(each).id for each in dict.fromkeys(dependencies) if each not in known]
    if len(known) + len(new) > limits.TASK_DEPENDENCIES:
        raise errors.LimitExceeded(
            f"{task.id} would have over {limits.TASK_DEPENDENCIES:,} dependencies.",
            "Put them in a project, and depend on that.",
            task=task.id,
        )
    settled = set(task.until_settled)
    if (until or turn.ledger.settings.dependency_until) is Until.SETTLED:
        settled.update(dependencies if until else new)
    elif until:
        settled.difference_update(dependencies)
    task.depends_on = [*task.depends_on, *new]
    task.until_settled = [each for each in task.depends_on if each in settled]
    for each in new:
        turn.ledger.dependents[each].add(task.id)


def remove_edges(task: Record, dependencies: Collection[str]) -> None:
    task.depends_on = [each for each in task.depends_on if each not in dependencies]
    task.until_settled = [each for each in task.until_settled if each not in dependencies]


def join_project(
    turn: Turn, task: Record, project_id: str | None, *, even_if_cancelled: bool = False
) -> None:
    if task.project is not None:
        status.count_member(turn, task.project, task.status, -1)
    task.project = project_id
    if project_id is None:
        return
    project = turn.project(project_id)
    if project.status is Status.CANCELLED and not even_if_cancelled:
        raise checks.invalid_transition(project, "add a task to")
    assert project.progress is not None, project_id
    if project.progress.total >= limits.PROJECT_TASKS:
        raise errors.LimitExceeded(
            f"{project_id} would have over {limits.PROJECT_TASKS:,} tasks.",
            "Split it into several projects.",
            project=project_id,
        )
    status.count_member(turn, project_id, task.status, +1)
    turn.ledger.members[project_id].add(task.id)


def check_depth(turn: Turn, project: Record) -> None:
    """Call it only once cycles are ruled out: it walks up until there is no project."""
    if sum(1 for _ in turn.ancestors(project)) >= limits.PROJECT_DEPTH:
        raise errors.LimitExceeded(
            f"{project.id} would nest projects over {limits.PROJECT_DEPTH} deep.",
            "Put it in a project further up.",
            project=project.id,
        )
