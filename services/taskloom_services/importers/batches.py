"""Cutting a plan into `task.import` commands. After any of them, the workspace is sound."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Final

from taskloom import limits
from taskloom.wire import to_json
from taskloom_services.importers.planning import Plan
from taskloom_services.importers.rows import DEPENDENCY, Json, Row

#: Small enough that the other workspaces of a writer wait only a fraction of a second.
BATCH_RECORDS: Final = 500
BATCH_BYTES: Final = 512 * limits.KIB


@dataclass
class Batch:
    tasks: list[Json] = field(default_factory=list)
    additions: list[Json] = field(default_factory=list)
    completions: Json = field(default_factory=dict)
    records: int = 0
    size: int = 0

    @property
    def is_full(self) -> bool:
        return self.records >= BATCH_RECORDS or self.size >= BATCH_BYTES

    @property
    def fields(self) -> Json:
        return {"tasks": self.tasks, "additions": self.additions, "completions": self.completions}

    def count(self, record: Json) -> None:
        self.records += 1
        self.size += len(to_json(record))


def batches(plan: Plan) -> Iterator[tuple[int, Json]]:
    """Each command's fields, with how many of the plan's steps are done after it."""
    completions = _completions(plan)
    batch = Batch()
    for done, row in enumerate(plan.steps):
        entry = _addition(row) if row.existing else dict(row.fields)
        (batch.additions if row.existing else batch.tasks).append(entry)
        batch.count(entry)
        for project in plan.graph.ancestors(row.id):
            if project in completions:
                batch.completions[project] = completions[project]
        for note in row.notes:
            if batch.is_full:
                yield done, batch.fields
                entry = {"task": row.id}
                batch = Batch(additions=[entry])
            entry.setdefault("notes", []).append(note)
            batch.count(note)
        # Additions are applied last, by when new members could have completed this project.
        if batch.is_full or (row.existing and row.existing.is_project):
            yield done + 1, batch.fields
            batch = Batch()
    if batch.records:
        yield len(plan.steps), batch.fields


def _completions(plan: Plan) -> Json:
    """Also of the projects that an interrupted import has left without their last tasks."""
    times = {
        row.id: row.fields.get("completed_at")
        for row in plan.rows
        if row.id in plan.graph.members and (row.existing or not row.skipped)
    }
    return {project: str(time) for project, time in times.items() if time}


def _addition(row: Row) -> Json:
    links = row.kept_links(DEPENDENCY)
    return {
        "task": row.id,
        "depends_on": [link.target for link in links],
        "until_settled": [link.target for link in links if link.settled],
    }
