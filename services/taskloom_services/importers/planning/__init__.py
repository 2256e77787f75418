"""Deciding everything about an import before any of it is sent, so that a dry run is exact."""

from dataclasses import dataclass

from taskloom.lifecycle import Status
from taskloom_services.importers.ordering import Graph
from taskloom_services.importers.planning import actors, fitting, identity, linking, statuses
from taskloom_services.importers.rows import Row
from taskloom_services.importers.workspace import Workspace


@dataclass
class Plan:
    rows: list[Row]
    """All that were read. A new one's `fields` are now an `ImportedTask`, without its notes."""
    steps: list[Row]
    """The new rows, and those that add to a task that exists, in the order to send them."""
    graph: Graph
    rolled_up: dict[str, Status]
    """The projects that exist and whose status the new tasks change."""


def plan_import(rows: list[Row], workspace: Workspace, prefix: str = "") -> Plan:
    for row in rows:
        fitting.fit_texts(row)
    names = identity.identify(rows, workspace, prefix)
    placed = {row.id: row for row in rows if row.existing or not row.skipped}
    graph = linking.link(rows, placed, names, workspace)
    moments = graph.order(placed, linking.drop_for_cycle)
    rolled_up = statuses.settle(placed, moments, graph, workspace)
    steps = []
    for row in (placed[task] for task, is_end in moments if not is_end and task in placed):
        if not row.existing:
            actors.fit_actors(row, workspace)
            fitting.fit_fields(row)
        if not row.existing or row.notes or any(not link.dropped for link in row.links):
            steps.append(row)
    return Plan(rows, steps, graph, rolled_up)
