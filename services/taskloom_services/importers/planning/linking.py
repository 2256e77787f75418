"""Deciding which links can be kept."""

from collections import defaultdict
from collections.abc import Mapping

from taskloom import limits
from taskloom.lifecycle import WAITING, Until
from taskloom_services.importers.ordering import Graph
from taskloom_services.importers.planning.identity import Names
from taskloom_services.importers.rows import BLOCKS, DEPENDENCY, PARENT, Finding, Link, Reason, Row
from taskloom_services.importers.workspace import Workspace


def link(rows: list[Row], placed: Mapping[str, Row], names: Names, workspace: Workspace) -> Graph:
    """Find each link's task. Cycles of dependencies are left for `Graph.order` to break."""
    for each in (each for row in rows for each in row.links):
        _find_target(each, names, workspace)
    _turn_blocks_round(rows)
    for row in rows:
        seen = set()
        for each in row.links:
            each.dropped = _obstacle(row, each, workspace)
            if not each.dropped and (each.type, each.target) in seen:
                each.dropped = Finding(Reason.DUPLICATE, "The row has this link twice.")
            seen.add((each.type, each.target))
    graph = Graph(workspace.tasks.values())
    _join_projects(placed, graph, workspace)
    for row in placed.values():
        room = limits.TASK_DEPENDENCIES - len(row.existing.depends_on if row.existing else ())
        for each in row.kept_links(DEPENDENCY):
            each.dropped = _within_family(row.id, each.target, graph)
            if each.settled is None:
                each.settled = workspace.default_until is Until.SETTLED
        for each in row.kept_links(DEPENDENCY)[room:]:
            detail = f"A task has at most {limits.TASK_DEPENDENCIES:,} dependencies."
            each.dropped = Finding(Reason.LIMIT, detail)
        graph.wanted[row.id] = row.kept_links(DEPENDENCY)
    return graph


def drop_for_cycle(each: Link, tasks: list[str]) -> None:
    each.dropped = Finding(Reason.CYCLE, f"These would wait for each other: {', '.join(tasks)}.")


def _find_target(each: Link, names: Names, workspace: Workspace) -> None:
    each.row = names.by_id(each.target)
    if each.row is None and names.prefix + each.target not in workspace.tasks:
        each.row = names.loosely(each.target)
    each.target = each.row.id if each.row else names.prefix + each.target


def _turn_blocks_round(rows: list[Row]) -> None:
    """Jira and Asana write a dependency at both of its ends, and it is still one link."""
    blockers: defaultdict[Row, list[Row]] = defaultdict(list)
    for row in (row for row in rows if row.existing or not row.skipped):
        blocked = [each.row for each in row.kept_links(BLOCKS) if each.row]
        row.links = [each for each in row.links if not (each.type == BLOCKS and each.row)]
        for waiting in blocked:
            blockers[waiting].append(row)
    for waiting, others in blockers.items():
        named = {each.row for each in waiting.kept_links(DEPENDENCY)}
        waiting.links += [Link(DEPENDENCY, row.id, row=row) for row in others if row not in named]


def _obstacle(row: Row, each: Link, workspace: Workspace) -> Finding | None:
    if row.skipped and not row.existing:
        return Finding(Reason.ROW_SKIPPED, "Its own row is skipped.")
    target = each.row
    if each.type not in (DEPENDENCY, PARENT) and not row.existing:
        return Finding(Reason.OTHER_TYPE, "We have no such link, so it is kept in the metadata.")
    if target is None and each.target not in workspace.tasks:
        return Finding(Reason.DANGLING, "No such task is in the source or in the workspace.")
    if target is not None and target.skipped and not target.existing:
        deleted = target.skipped.reason is Reason.TOMBSTONE
        reason = Reason.TOMBSTONE if deleted else Reason.DANGLING
        return Finding(reason, f"{each.target} is skipped. {target.skipped.detail}")
    if each.target == row.id:
        return Finding(Reason.CYCLE, "It links the task to itself.")
    return _on_existing(row, each, target_is_new=each.target not in workspace.tasks)


def _on_existing(row: Row, each: Link, *, target_is_new: bool) -> Finding | None:
    """A task that exists gains a dependency only if nobody can have removed it here."""
    task = row.existing
    if task is None or row.skipped is None:
        return None
    if row.skipped.reason is Reason.ID_TAKEN:
        return Finding(Reason.ROW_SKIPPED, "Its own row is skipped.")
    is_here = each.target == task.project if each.type == PARENT else each.target in task.depends_on
    if is_here or each.type not in (DEPENDENCY, PARENT):
        return Finding(Reason.ALREADY_HERE, "Its task was imported before.")
    updated_at = row.fields.get("updated_at")
    untouched = task.version == 1 or (updated_at and updated_at > task.updated_at)
    if each.type == DEPENDENCY and task.status in WAITING and (target_is_new or untouched):
        return None
    return Finding(Reason.DIFFERS_HERE, "The task is here without this link, and stays so.")


def _join_projects(placed: Mapping[str, Row], graph: Graph, workspace: Workspace) -> None:
    heights: dict[str, int] = {}
    for row in placed.values():
        for each in row.kept_links(PARENT):
            above = [each.target, *graph.ancestors(each.target)]
            depth = len(above) + heights.get(row.id, 0)
            each.dropped = _cannot_join(row, above, depth, graph, workspace)
            if not each.dropped:
                graph.join(row.id, each.target)
                for height, project in enumerate(above, heights.get(row.id, 0) + 1):
                    heights[project] = max(heights.get(project, 0), height)


def _cannot_join(
    row: Row, above: list[str], depth: int, graph: Graph, workspace: Workspace
) -> Finding | None:
    parent = above[0]
    if row.id in graph.parents:
        return Finding(Reason.SECOND_PARENT, f"It is in {graph.parents[row.id]} already.")
    if parent in workspace.tasks and not workspace.tasks[parent].is_project:
        return Finding(Reason.NOT_A_PROJECT, f"{parent} is a task here, and cannot hold others.")
    if row.id in above:
        return Finding(Reason.CYCLE, f"{parent} is inside this task.")
    is_empty_project = row.fields.get("kind") == "project" and row.id not in graph.members
    if depth + is_empty_project > limits.PROJECT_DEPTH:
        return Finding(Reason.LIMIT, f"Projects nest at most {limits.PROJECT_DEPTH} deep.")
    if len(graph.members.get(parent, ())) >= limits.PROJECT_TASKS:
        return Finding(Reason.LIMIT, f"A project has at most {limits.PROJECT_TASKS:,} tasks.")
    return None


def _within_family(task: str, target: str, graph: Graph) -> Finding | None:
    if target in graph.ancestors(task):
        return Finding(Reason.CYCLE, "A task cannot wait for its own project.")
    if task in graph.ancestors(target):
        return Finding(Reason.CYCLE, "A project waits for its own tasks anyway.")
    return None
